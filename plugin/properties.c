#include "properties.h"

#include <gegl-plugin.h>
#include <sparsehist.h>

static const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS;

GParamSpec *color_property_new(void)
{
    static const GEnumValue values[] = {
        {SPARSEHIST_COLOR_AUTO, "Automatic", "auto"},
        {SPARSEHIST_COLOR_VALUE, "Value (keeps hue and saturation)", "value"},
        {SPARSEHIST_COLOR_LUMA, "Luma", "luma"},
        {SPARSEHIST_COLOR_LINKED, "Linked channels", "linked"},
        {SPARSEHIST_COLOR_CHANNELS, "Each channel by itself", "channels"},
        {0, NULL, NULL},
    };
    return gegl_param_spec_enum("color", "Color", "How the curve is applied to a color image",
                                g_enum_register_static("SparsehistColor", values),
                                SPARSEHIST_COLOR_AUTO, flags);
}

GParamSpec *device_property_new(void)
{
    static const GEnumValue values[] = {
        {SPARSEHIST_DEVICE_AUTO, "Automatic", "auto"},
        {SPARSEHIST_DEVICE_CPU, "CPU", "cpu"},
        {SPARSEHIST_DEVICE_CUDA, "CUDA", "cuda"},
        {0, NULL, NULL},
    };
    return gegl_param_spec_enum("device", "Device", "Where the work runs; the result is the same",
                                g_enum_register_static("SparsehistDevice", values),
                                SPARSEHIST_DEVICE_AUTO, flags);
}
