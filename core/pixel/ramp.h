/* A straight line from one value to another: t = clamp((v - low) / (high - low)). */
#ifndef SPARSEHIST_PIXEL_RAMP_H
#define SPARSEHIST_PIXEL_RAMP_H

#include "pixel/level.h"

/* Finite, with low < high. */
struct ramp {
    bool has_keys; /* both ends are values of the input's integer type, so all is exact */
    uint64_t low_key;
    uint64_t high_key;
    double low;
    double high;
};

HOST_DEVICE double value_of_sample(sparsehist_type type, uint64_t sample)
{
    if (type_is_float(type))
        return double_of_sample(type, sample);
    if (type_is_signed(type))
        return (double)(int64_t)(key_of_sample(type, sample) - type_sign_bit(type));
    return (double)sample;
}

/* How far an integer's key is above the low end, clamped. */
HOST_DEVICE uint64_t ramp_key_part(const struct ramp *ramp, uint64_t key)
{
    key = key < ramp->low_key ? ramp->low_key : key > ramp->high_key ? ramp->high_key : key;
    return key - ramp->low_key;
}

/* t = part / whole */
struct ramp_share {
    double part;
    double whole;
};

HOST_DEVICE struct ramp_share ramp_share_of(const struct ramp *ramp, double value)
{
    value = value > ramp->high ? ramp->high : value;
    /* The distance between two doubles need not be one. */
    double scale = ramp->high - ramp->low <= 0x1.fffffffffffffp1023 ? 1 : 0.5;
    struct ramp_share share = {value > ramp->low ? value * scale - ramp->low * scale : 0,
                               ramp->high * scale - ramp->low * scale};
    return share;
}

HOST_DEVICE uint64_t ramp_level(sparsehist_type input, sparsehist_type output,
                                const struct ramp *ramp, uint64_t sample)
{
    if (!type_is_float(input) && ramp->has_keys)
        return level_of_ratio(output, ramp_key_part(ramp, key_of_sample(input, sample)),
                              ramp->high_key - ramp->low_key);
    struct ramp_share share = ramp_share_of(ramp, value_of_sample(input, sample));
    if (type_is_float(output))
        return sample_of_double(output, share.part / share.whole);
    return sample_of_key(output,
                         steps_of_share(SPARSEHIST_F64, bits_of_double(share.part),
                                        bits_of_double(share.whole), type_last_key(output)));
}

#endif
