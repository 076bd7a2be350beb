/* sparsehist:equalize */
#include "properties.h"

typedef struct SparsehistEqualize {
    SparsehistOperation parent;
    double clip;
} SparsehistEqualize;

typedef SparsehistOperationClass SparsehistEqualizeClass;

// NOLINTNEXTLINE(performance-no-int-to-ptr): inside GObject's macro
G_DEFINE_TYPE(SparsehistEqualize, sparsehist_equalize, sparsehist_operation_get_type())

/* The slider passes between 0, which is no limit, and 1, which is the lowest. */
static void fill_options(const SparsehistOperation *operation, operation_options *options)
{
    const double clip = ((const SparsehistEqualize *)operation)->clip;
    options->curve.clip = clip > 0 ? MAX(clip, 1) : 0;
}

static void sparsehist_equalize_init(SparsehistEqualize *self G_GNUC_UNUSED)
{
}

static void sparsehist_equalize_class_init(SparsehistEqualizeClass *class)
{
    const property clip = {"clip", "Clip limit",
                           "0 is none. From 1 up, it limits the gain in contrast, and so in noise",
                           offsetof(SparsehistEqualize, clip), NULL};
    property_add_double(class, clip, (bounds){0, 0, 65536, 0, 16, 1, 2});
    property_add_shared(class, SPARSEHIST_COLOR_TONE);
    class->kind = SPARSEHIST_OPERATION_EQUALIZE;
    class->auto_color = SPARSEHIST_COLOR_VALUE;
    class->fill_options = fill_options;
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
