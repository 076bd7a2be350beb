/* From an input pixel to an output pixel. `input` and `output` repeat the mapping's types, so that
 * they can be constants. */
#ifndef SPARSEHIST_PIXEL_MAP_H
#define SPARSEHIST_PIXEL_MAP_H

#include "pixel/curve.h"
#include "pixel/key.h"
#include "pixel/level.h"

enum map_mode {
    MAP_EACH,  /* sample_at_level() on each colour channel */
    MAP_VALUE, /* rgb_at_level() */
    MAP_LUMA,
};

/* All that a back end needs to apply a curve. Alpha goes through map_alpha(). */
struct mapping {
    uint64_t serial; /* differs between any two mappings, so that a device can keep its copy */
    enum map_mode mode;
    sparsehist_type input;
    sparsehist_type output;
    uint64_t white; /* the key of white in an integer input */
    bool rescales;  /* kept samples change their bits: the type or white differs */

    uint32_t channels;
    uint32_t color_channels; /* `channels`, or one fewer if the last is alpha */
    bool skips_transparent;
    uint32_t rgb[3]; /* MAP_VALUE and MAP_LUMA: the channels of red, green and blue */

    struct nodata nodata;
    struct nodata output_nodata;
    uint64_t beside_nodata; /* the sample that a valid one takes in place of `output_nodata` */
    double luma_range;      /* float MAP_LUMA: the largest key, or 1 if that is larger */

    /* MAP_EACH: one for each colour channel; linked channels share their arrays. Otherwise one,
     * whose form is not CURVE_KEEP. */
    const struct channel_curve *curves;
    uint32_t curve_count;
};

HOST_DEVICE uint64_t avoid_nodata(sparsehist_type output, const struct mapping *mapping,
                                  uint64_t sample)
{
    bool collides = sample_is_nodata(output, mapping->output_nodata, sample);
    return collides ? mapping->beside_nodata : sample;
}

HOST_DEVICE uint64_t map_alpha(sparsehist_type input, sparsehist_type output,
                               const struct mapping *mapping, uint64_t sample)
{
    if (!mapping->rescales)
        return sample;
    if (sample_is_nan(input, sample))
        return type_is_float(output) ? float_quiet_nan(output) : sample_of_key(output, 0);
    return rescale_sample(input, mapping->white, output, sample);
}

/* A colour sample that no curve changes. */
HOST_DEVICE uint64_t keep_sample(sparsehist_type input, sparsehist_type output,
                                 const struct mapping *mapping, uint64_t sample)
{
    if (!mapping->rescales)
        return sample;
    bool is_nan = sample_is_nan(input, sample);
    if (is_nan && type_is_float(output))
        return float_quiet_nan(output);
    if (is_nan || sample_is_nodata(input, mapping->nodata, sample))
        return sample_of_key(output, mapping->output_nodata.key);
    return avoid_nodata(output, mapping, rescale_sample(input, mapping->white, output, sample));
}

/* The output for a sample whose curve gives `level`, unless it is `kept` or invalid. */
HOST_DEVICE uint64_t sample_at_level(sparsehist_type input, sparsehist_type output,
                                     const struct mapping *mapping, uint64_t sample, uint64_t level,
                                     bool kept)
{
    if (kept || sample_is_nan(input, sample) || sample_is_nodata(input, mapping->nodata, sample))
        return keep_sample(input, output, mapping, sample);
    return avoid_nodata(output, mapping, level);
}

/* An unsigned or float sample as a number. */
HOST_DEVICE double light_of_sample(sparsehist_type type, uint64_t sample)
{
    return type_is_float(type) ? double_of_sample(type, sample) : (double)sample;
}

/* channel * after / before, where `before` is the pixel's value and `after` its level. */
HOST_DEVICE uint64_t scale_by_value(sparsehist_type input, sparsehist_type output, uint64_t channel,
                                    uint64_t before, uint64_t after)
{
    if (before == 0)
        return after;
    if (type_is_float(output)) {
        double share = light_of_sample(input, channel) / light_of_sample(input, before);
        return sample_of_double(output, share * double_of_sample(output, after));
    }
    uint64_t steps = key_of_sample(output, after);
    return sample_of_key(output, type_is_float(input)
                                     ? steps_of_share(input, channel, before, steps)
                                     : scale_rounded(channel, steps, before));
}

/* channel + after - before, in the output's range and clamped to it. */
HOST_DEVICE uint64_t shift_by_luma(sparsehist_type input, sparsehist_type output,
                                   const struct mapping *mapping, uint64_t channel, uint64_t before,
                                   uint64_t after)
{
    double range = type_is_float(input) ? mapping->luma_range : (double)mapping->white;
    if (type_is_float(output)) {
        double shift = (light_of_sample(input, channel) - light_of_sample(input, before)) / range;
        double level = double_of_sample(output, after) + shift;
        return level <= 0 ? 0 : sample_of_double(output, level < 1 ? level : 1);
    }
    uint64_t last = type_last_key(output);
    if (type_is_float(input)) {
        channel = steps_of_fraction(double_of_sample(input, channel) / range, last);
        before = steps_of_fraction(double_of_sample(input, before) / range, last);
    } else if (mapping->rescales) {
        channel = key_of_sample(output, rescale_sample(input, mapping->white, output, channel));
        before = key_of_sample(output, rescale_sample(input, mapping->white, output, before));
    }
    uint64_t level = key_of_sample(output, after);
    if (channel >= before)
        level = channel - before > last - level ? last : level + (channel - before);
    else
        level = before - channel > level ? 0 : level - (before - channel);
    return sample_of_key(output, level);
}

HOST_DEVICE uint64_t light_of_channel(sparsehist_type input, uint64_t sample)
{
    return type_is_float(input) ? float_clamp_to_light(input, sample) : sample;
}

/* The pixel's luma or value, as a sample; of no meaning if a channel is NaN. */
HOST_DEVICE uint64_t brightness_of_rgb(sparsehist_type input, enum map_mode mode,
                                       const uint64_t rgb[3])
{
    const uint64_t light[3] = {light_of_channel(input, rgb[0]), light_of_channel(input, rgb[1]),
                               light_of_channel(input, rgb[2])};
    enum key_kind kind = mode == MAP_LUMA ? KEY_LUMA : KEY_VALUE;
    return sample_of_key(input, brightness_key(input, kind, light));
}

/* Replaces red, green and blue by their outputs, if the curve takes their brightness from `before`
 * to `after`. `mode` repeats the mapping's. `transparent`: the pixel is masked, or has an alpha of
 * zero that the mapping skips. */
HOST_DEVICE void rgb_at_level(sparsehist_type input, sparsehist_type output, enum map_mode mode,
                              const struct mapping *mapping, uint64_t rgb[3], uint64_t before,
                              uint64_t after, bool transparent)
{
    bool kept = transparent;
    for (unsigned c = 0; c < 3; c++)
        kept |= sample_is_nan(input, rgb[c]);
    for (unsigned c = 0; c < 3; c++) {
        if (kept || sample_is_nodata(input, mapping->nodata, rgb[c])) {
            rgb[c] = keep_sample(input, output, mapping, rgb[c]);
            continue;
        }
        uint64_t light = light_of_channel(input, rgb[c]);
        uint64_t level = mode == MAP_LUMA
                             ? shift_by_luma(input, output, mapping, light, before, after)
                             : scale_by_value(input, output, light, before, after);
        rgb[c] = avoid_nodata(output, mapping, level);
    }
}

#endif
