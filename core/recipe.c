#include "recipe.h"

#include "base/error.h"
#include "base/labels.h"
#include "base/sized.h"
#include "color.h"

#include <inttypes.h>

static bool is_brightness(sparsehist_key key)
{
    return key == SPARSEHIST_KEY_LUMA || key == SPARSEHIST_KEY_VALUE;
}

sparsehist_status key_choice_read(const sparsehist_count_options *options,
                                  const struct format *format, struct key_choice *choice,
                                  sparsehist_error *error)
{
    sparsehist_count_options given;
    sparsehist_status status =
        SIZED_READ(sparsehist_count_options, channel_count, options, &given, error);
    if (status)
        return status;
    if (given.key > SPARSEHIST_KEY_COLOR)
        return FAIL_ARGUMENT(error, "%u is not a key", given.key);
    if (is_brightness(given.key) && given.channel_count)
        return FAIL_ARGUMENT(error, "the key %s takes no choice of channels", key_name(given.key));
    if (is_brightness(given.key) && !format->is_rgb && !format_is_grey(format))
        return FAIL_UNSUITED(error, "the key %s needs RGB or grey, not %u other channels",
                             key_name(given.key), format->color_channels);

    *choice = (struct key_choice){.key = given.key};
    status = selection_read(format, format->channels, given.channels, given.channel_count,
                            &choice->channels, error);
    uint64_t packed_bits = (uint64_t)choice->channels.count * type_bits(format->type);
    if (!status && given.key == SPARSEHIST_KEY_COLOR && packed_bits > 64)
        return FAIL_UNSUITED(
            error, "the key color holds 64 bits, and %u channels of %s need %" PRIu64,
            choice->channels.count, sparsehist_type_name(format->type), packed_bits);
    return status;
}

sparsehist_status key_choice_for_curve(sparsehist_operation operation,
                                       const sparsehist_curve_options *options,
                                       const struct format *format, struct key_choice *choice,
                                       sparsehist_error *error)
{
    struct coloring coloring;
    sparsehist_status status = coloring_for(operation, options, format, &coloring, error);
    if (status)
        return status;
    *choice = (struct key_choice){color_key(coloring.color), coloring.channels, coloring.color};
    /* An integer output needs a nodata value if any channel holds NaN, even one that is kept. */
    if (type_is_float(format->type) && !type_is_float(coloring.output))
        choice->channels = (struct selection){.count = format->color_channels};
    return SPARSEHIST_OK;
}

struct key_recipe recipe_for_series(const struct key_choice *choice, const struct format *format,
                                    uint32_t series)
{
    struct key_recipe recipe = {.type = format->type, .kind = KEY_PACKED, .parts = 1};
    if (choice->key == SPARSEHIST_KEY_CHANNELS) {
        recipe.channels[0] = selection_channel(choice->channels, series);
    } else if (choice->key == SPARSEHIST_KEY_COLOR) {
        recipe.parts = choice->channels.count;
        for (uint32_t part = 0; part < recipe.parts; part++)
            recipe.channels[part] = selection_channel(choice->channels, part);
    } else if (format->is_rgb) {
        recipe.kind = choice->key == SPARSEHIST_KEY_LUMA ? KEY_LUMA : KEY_VALUE;
        recipe.parts = 3;
        recipe.clamps = choice->for_color != SPARSEHIST_COLOR_AUTO && type_is_float(format->type);
        memcpy(recipe.channels, format->rgb, sizeof format->rgb);
    }

    for (uint32_t part = 0; part < recipe.parts; part++)
        recipe.color_parts += recipe.channels[part] < format->color_channels;
    if (recipe.color_parts > 0) {
        recipe.nodata = format->nodata;
        recipe.skips_transparent = format->skips_transparent;
    }
    recipe.alpha_channel = format->channels - 1;
    return recipe;
}
