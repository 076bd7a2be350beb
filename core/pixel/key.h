/* From a pixel to its key, and whether it counts. */
#ifndef SPARSEHIST_PIXEL_KEY_H
#define SPARSEHIST_PIXEL_KEY_H

#include "image/sample.h"

#define KEY_MAX_PARTS 8

enum key_kind {
    KEY_PACKED, /* the parts' keys side by side, the first highest; a lone part is its own key */
    KEY_LUMA,   /* of three parts: red, green, blue */
    KEY_VALUE,
};

/* How to make the keys of one series. */
struct key_spec {
    sparsehist_type type;
    enum key_kind kind;
    uint32_t parts;                   /* samples that make a key */
    uint32_t color_parts;             /* how many of them, from the first, are not alpha */
    uint32_t channels[KEY_MAX_PARTS]; /* the channel of each part */
    uint32_t alpha_channel;
    bool skips_transparent; /* pixels whose `alpha_channel` is zero do not count */
    bool clamps; /* float LUMA and VALUE for a curve: see sparsehist_counter_new_for_curve */
    struct nodata nodata; /* absent if `color_parts` is 0 */
};

HOST_DEVICE unsigned key_bits(const struct key_spec *spec)
{
    return type_bits(spec->type) * (spec->kind == KEY_PACKED ? spec->parts : 1);
}

HOST_DEVICE uint64_t value_key(sparsehist_type type, const uint64_t rgb[3])
{
    uint64_t red = key_of_sample(type, rgb[0]);
    uint64_t green = key_of_sample(type, rgb[1]);
    uint64_t blue = key_of_sample(type, rgb[2]);
    uint64_t larger = red > green ? red : green;
    return larger > blue ? larger : blue;
}

/* Opposite infinities have no luma; that gives the key of a NaN. The integer weights add up to
 * 2^16, so the offset in signed samples' keys passes through the sum unchanged. */
HOST_DEVICE uint64_t luma_key(sparsehist_type type, const uint64_t rgb[3])
{
    if (type_is_float(type)) {
        double luma = 0.299 * double_of_sample(type, rgb[0]) +
                      0.587 * double_of_sample(type, rgb[1]) +
                      0.114 * double_of_sample(type, rgb[2]);
        bool is_nan = sample_is_nan(SPARSEHIST_F64, bits_of_double(luma));
        return is_nan ? type_last_key(type) : key_of_sample(type, sample_of_double(type, luma));
    }
    uint64_t red = key_of_sample(type, rgb[0]);
    uint64_t green = key_of_sample(type, rgb[1]);
    uint64_t blue = key_of_sample(type, rgb[2]);
    if (type_bits(type) < 64)
        return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16;
    uint128 sum = (uint128)19595 * red + (uint128)38470 * green + (uint128)7471 * blue;
    return (uint64_t)((sum + 32768) >> 16);
}

HOST_DEVICE uint64_t brightness_key(sparsehist_type type, enum key_kind kind, const uint64_t rgb[3])
{
    return kind == KEY_LUMA ? luma_key(type, rgb) : value_key(type, rgb);
}

/* The -1 lets a curve tell an image without light from a black one, from the histogram alone. */
HOST_DEVICE uint64_t clamped_brightness_key(sparsehist_type type, enum key_kind kind,
                                            const uint64_t rgb[3])
{
    uint64_t light[3];
    for (unsigned c = 0; c < 3; c++)
        light[c] = float_clamp_to_light(type, rgb[c]);
    if ((light[0] | light[1] | light[2]) == 0 && !sample_is_zero(type, rgb[0] | rgb[1] | rgb[2]))
        return key_of_sample(type, sample_of_double(type, -1.0));
    return brightness_key(type, kind, light);
}

enum key_outcome {
    KEY_VALID,
    KEY_INVALID,
    KEY_NAN, /* invalid, because a part is NaN */
};

/* Makes the key of a pixel from its parts. `type`, `kind` and `parts` repeat the key spec's, so
 * that they can be constants. Transparency and the mask are for the caller to check. */
HOST_DEVICE enum key_outcome make_key(sparsehist_type type, enum key_kind kind, unsigned parts,
                                      const struct key_spec *spec, const uint64_t *samples,
                                      uint64_t *key)
{
    bool any_nan = false;
    bool all_nodata = spec->nodata.present;
    uint64_t packed = 0;
    for (unsigned part = 0; part < parts; part++) {
        uint64_t part_key = key_of_sample(type, samples[part]);
        any_nan |= sample_is_nan(type, samples[part]);
        all_nodata &= part >= spec->color_parts || part_key == spec->nodata.key;
        packed = (packed << (type_bits(type) % 64)) | part_key;
    }
    *key = packed;
    if (any_nan)
        return KEY_NAN;
    if (kind != KEY_PACKED) {
        *key = type_is_float(type) && spec->clamps ? clamped_brightness_key(type, kind, samples)
                                                   : brightness_key(type, kind, samples);
        if (type_is_float(type) && *key == type_last_key(type))
            return KEY_INVALID;
    }
    return all_nodata ? KEY_INVALID : KEY_VALID;
}

#endif
