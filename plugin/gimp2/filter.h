/* One of our GEGL operations, set up to work on a drawable of GIMP 2.10. */
#ifndef SPARSEHIST_GIMP2_FILTER_H
#define SPARSEHIST_GIMP2_FILTER_H

#include <gegl-plugin.h>
#include <libgimp/gimp.h>

#define FILTER_ERROR g_quark_from_static_string("sparsehist")

typedef struct filter {
    gint32 drawable;
    gint32 reference;  /* a drawable, or -1 */
    GeglRectangle box; /* around the selected part; may be empty */
    GeglNode *graph;
    GeglNode *node;
    GObject *settings; /* the operation itself */
} filter;

gboolean filter_open(filter *self, const char *operation, gint32 drawable, GError **error);
void filter_close(filter *self);

gboolean filter_takes_reference(const filter *self);
void filter_set_reference(filter *self, gint32 drawable);

/* Changes the drawable, as one step to undo, unless it fails. */
gboolean filter_apply(filter *self, GError **error);

/* Shows a dialog with a preview, and leaves the user's choices in the filter. False if they
 * cancelled. */
gboolean dialog_run(filter *self);

gboolean settings_parse(GObject *operation, const char *text, GError **error);
char *settings_to_text(GObject *operation);
void settings_reset(GObject *operation);
gboolean enum_allows(GParamSpec *spec, gint value);

#endif
