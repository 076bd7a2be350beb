/* An operation's properties as text, the way the gegl program takes them: "clip=3 color=luma".
 * A procedure's arguments are positional, so with one for each property none could be added. */
#ifndef SPARSEHIST_GIMP2_SETTINGS_H
#define SPARSEHIST_GIMP2_SETTINGS_H

#include <gegl-plugin.h>

gboolean settings_parse(GObject *operation, const char *text, GError **error);
char *settings_to_text(GObject *operation);

gboolean enum_allows(GParamSpec *spec, gint value);

#endif
