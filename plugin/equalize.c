/* sparsehist:equalize */
#include "operation.h"

typedef SparsehistOperation SparsehistEqualize;
typedef SparsehistOperationClass SparsehistEqualizeClass;

// NOLINTNEXTLINE(performance-no-int-to-ptr): inside GObject's macro
G_DEFINE_TYPE(SparsehistEqualize, sparsehist_equalize, sparsehist_operation_get_type())

static sparsehist_status build_curve(SparsehistOperation *self G_GNUC_UNUSED,
                                     const sparsehist_histogram *histogram,
                                     const sparsehist_view *format,
                                     const sparsehist_curve_options *options,
                                     sparsehist_curve **curve, sparsehist_error *error)
{
    return sparsehist_curve_equalize(histogram, format, options, curve, error);
}

static void sparsehist_equalize_init(SparsehistEqualize *self G_GNUC_UNUSED)
{
}

static void sparsehist_equalize_class_init(SparsehistEqualizeClass *class)
{
    class->build_curve = build_curve;
    // clang-format off
    gegl_operation_class_set_keys(GEGL_OPERATION_CLASS(class),
        "name",        "sparsehist:equalize",
        "title",       "Equalize (exact)",
        "categories",  "color:enhance",
        "description", "Spread the image's levels evenly over the whole range, "
                       "from its exact histogram at any bit depth",
        NULL);
    // clang-format on
}
