/* The properties that all operations have. Saved files name them and store their values as
 * numbers, so neither may change. */
#ifndef SPARSEHIST_PLUGIN_PROPERTIES_H
#define SPARSEHIST_PLUGIN_PROPERTIES_H

#include <glib-object.h>

GParamSpec *color_property_new(void);  /* holds a sparsehist_color */
GParamSpec *device_property_new(void); /* holds a sparsehist_device */

#endif
