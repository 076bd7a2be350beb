/* sparsehist:match */
#include "properties.h"

typedef SparsehistOperation SparsehistMatch;
typedef SparsehistOperationClass SparsehistMatchClass;

// NOLINTNEXTLINE(performance-no-int-to-ptr): inside GObject's macro
G_DEFINE_TYPE(SparsehistMatch, sparsehist_match, sparsehist_operation_get_type())

static void attach(GeglOperation *operation)
{
    GEGL_OPERATION_CLASS(sparsehist_match_parent_class)->attach(operation);
    GParamSpec *pad =
        g_param_spec_object("aux", "Reference", "The image whose histogram is to be matched",
                            GEGL_TYPE_BUFFER, G_PARAM_READWRITE | GEGL_PARAM_PAD_INPUT);
    gegl_operation_create_pad(operation, pad);
    g_param_spec_sink(pad);
}

static void sparsehist_match_init(SparsehistMatch *self G_GNUC_UNUSED)
{
}

static void sparsehist_match_class_init(SparsehistMatchClass *class)
{
    GeglParamSpecEnum *color =
        GEGL_PARAM_SPEC_ENUM(property_add_shared(class, SPARSEHIST_COLOR_AUTO));
    gegl_param_spec_enum_exclude_value(color, SPARSEHIST_COLOR_VALUE);
    gegl_param_spec_enum_exclude_value(color, SPARSEHIST_COLOR_LUMA);

    GEGL_OPERATION_CLASS(class)->attach = attach;
    class->kind = SPARSEHIST_OPERATION_MATCH;
    class->auto_color = SPARSEHIST_COLOR_CHANNELS;
    // clang-format off
    gegl_operation_class_set_keys(GEGL_OPERATION_CLASS(class),
        "name",            "sparsehist:match",
        "title",           "Match Histogram",
        "categories",      "color",
        "description",     "Give the image the tones and colors of a reference, "
                           "by matching their exact histograms",
        "gimp:menu-path",  MENU_PATH,
        "gimp:menu-label", "Match Histogram...",
        NULL);
    // clang-format on
}
