/* sparsehist:equalize */
#include "properties.h"

typedef SparsehistOperation SparsehistEqualize;
typedef SparsehistOperationClass SparsehistEqualizeClass;

// NOLINTNEXTLINE(performance-no-int-to-ptr): inside GObject's macro
G_DEFINE_TYPE(SparsehistEqualize, sparsehist_equalize, sparsehist_operation_get_type())

static void sparsehist_equalize_init(SparsehistEqualize *self G_GNUC_UNUSED)
{
}

static void sparsehist_equalize_class_init(SparsehistEqualizeClass *class)
{
    property_add_shared(class);
    class->kind = SPARSEHIST_OPERATION_EQUALIZE;
    // clang-format off
    gegl_operation_class_set_keys(GEGL_OPERATION_CLASS(class),
        "name",            "sparsehist:equalize",
        "title",           "Exact Equalize",
        "categories",      "color:enhance",
        "description",     "Spread the image's levels evenly over the whole range, "
                           "from its exact histogram at any bit depth",
        "gimp:menu-path",  MENU_PATH,
        "gimp:menu-label", "Exact Equalize...",
        NULL);
    // clang-format on
}
