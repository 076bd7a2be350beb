/* What GEGL calls when it finds this file. */
#include "operation.h"

#pragma GCC visibility push(default)
const GeglModuleInfo *gegl_module_query(GTypeModule *module);
gboolean gegl_module_register(GTypeModule *module);
#pragma GCC visibility pop

const GeglModuleInfo *gegl_module_query(GTypeModule *module G_GNUC_UNUSED)
{
    static const GeglModuleInfo info = {GEGL_MODULE_ABI_VERSION};
    return &info;
}

/* The types are static, and the linker is told never to unload the file. */
gboolean gegl_module_register(GTypeModule *module G_GNUC_UNUSED)
{
    /* With one copy installed for the system and one for the user, the first that is found wins. */
    if (g_type_from_name("SparsehistOperation"))
        return TRUE;

    g_type_ensure(sparsehist_equalize_get_type());
    return TRUE;
}
