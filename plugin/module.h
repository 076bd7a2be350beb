/* What GEGL calls when it finds the module. */
#ifndef SPARSEHIST_PLUGIN_MODULE_H
#define SPARSEHIST_PLUGIN_MODULE_H

#include <gegl-plugin.h>

#pragma GCC visibility push(default)
const GeglModuleInfo *gegl_module_query(GTypeModule *module);
gboolean gegl_module_register(GTypeModule *module);
#pragma GCC visibility pop

#endif
