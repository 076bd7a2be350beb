#include "format.h"

#include <glib.h>

/* 0 for a type that the library does not have. */
static sparsehist_type sample_type(const Babl *format)
{
    static const struct {
        const char *babl_name;
        sparsehist_type type;
    } types[] = {
        {"u8", SPARSEHIST_U8},    {"u16", SPARSEHIST_U16},   {"u32", SPARSEHIST_U32},
        {"half", SPARSEHIST_F16}, {"float", SPARSEHIST_F32}, {"double", SPARSEHIST_F64},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (babl_format_get_type(format, 0) == babl_type(types[i].babl_name))
            return types[i].type;
    return 0;
}

/* Babl's name for the colour channels. NULL for a model such as Lab, which has no brightness
 * that a curve could scale. */
static const char *colour_channels(BablModelFlag model)
{
    const gboolean linear = (model & BABL_MODEL_FLAG_LINEAR) != 0;
    const gboolean perceptual = (model & BABL_MODEL_FLAG_PERCEPTUAL) != 0;

    if (model & BABL_MODEL_FLAG_GRAY)
        return linear ? "Y" : perceptual ? "Y~" : "Y'";
    if (model & BABL_MODEL_FLAG_RGB)
        return linear ? "RGB" : perceptual ? "R~G~B~" : "R'G'B'";
    if (model & BABL_MODEL_FLAG_CMYK)
        return model & BABL_MODEL_FLAG_INVERTED ? "cmyk" : "CMYK";
    return NULL;
}

const Babl *working_format(const Babl *source)
{
    if (!source)
        return babl_format("R'G'B'A float");

    const Babl *space = babl_format_get_space(source);
    if (babl_format_is_palette(source))
        return babl_format_with_space("R'G'B'A u8", space);

    const BablModelFlag model = babl_get_model_flags(source);
    const char *colours = colour_channels(model);
    /* babl_format_has_alpha() overlooks the alpha of HSVA and its kin. */
    const char *alpha = model & BABL_MODEL_FLAG_ALPHA ? "A" : "";
    char name[32];
    if (colours && sample_type(source)) {
        const char *type = babl_get_name(babl_format_get_type(source, 0));
        g_snprintf(name, sizeof name, "%s%s %s", colours, alpha, type);
        if (babl_format_exists(name))
            return babl_format_with_space(name, space);
    }
    g_snprintf(name, sizeof name, "%s%s float", colours ? colours : "R'G'B'", alpha);
    return babl_format_with_space(name, space);
}

sparsehist_view view_of_format(const Babl *format)
{
    return (sparsehist_view){
        .size = sizeof(sparsehist_view),
        .type = sample_type(format),
        .channels = (uint32_t)babl_format_get_n_components(format),
        .alpha = babl_format_has_alpha(format) ? SPARSEHIST_ALPHA_STRAIGHT : SPARSEHIST_ALPHA_NONE,
    };
}
