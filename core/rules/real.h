/* Float samples to and from double. Half precision is done in integers: C11 has no such type, and
 * going through float would round twice. */
#ifndef SPARSEHIST_RULES_REAL_H
#define SPARSEHIST_RULES_REAL_H

#include "sample.h"

RULE double double_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

RULE uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

RULE double double_of_half(uint64_t half)
{
    uint64_t sign = (half & 0x8000) << 48;
    uint64_t magnitude = half & 0x7fff;
    if (magnitude < 0x400)
        return double_of_bits(sign | bits_of_double((double)(uint32_t)magnitude * 0x1p-24));
    uint64_t rebias = magnitude >= 0x7c00 ? 2047 - 31 : 1023 - 15;
    return double_of_bits(sign | ((magnitude << 42) + (rebias << 52)));
}

/* To the nearest, ties to even. `value` is not NaN. */
RULE uint64_t half_of_double(double value)
{
    uint64_t bits = bits_of_double(value);
    uint64_t sign = (bits >> 48) & 0x8000;
    uint64_t magnitude = bits & ~((uint64_t)1 << 63);
    double size = double_of_bits(magnitude);
    if (size >= 65520.0)
        return sign | 0x7c00;
    /* Doubles near 2^28 are 2^-24 apart, as subnormal halves are, so the sum does the rounding. */
    if (size < 0x1p-14)
        return sign | (bits_of_double(size + 0x1p28) - bits_of_double(0x1p28));
    uint64_t rounded = magnitude + ((uint64_t)1 << 41) - 1 + ((magnitude >> 42) & 1);
    return sign | ((rounded >> 42) - ((1023 - 15) << 10));
}

RULE double double_of_sample(sparsehist_type type, uint64_t sample)
{
    if (type == SPARSEHIST_F16)
        return double_of_half(sample);
    if (type == SPARSEHIST_F64)
        return double_of_bits(sample);
    uint32_t bits = (uint32_t)sample;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* `value` is not NaN: devices disagree on the bits of a converted NaN. */
RULE uint64_t sample_of_double(sparsehist_type type, double value)
{
    if (type == SPARSEHIST_F16)
        return half_of_double(value);
    if (type == SPARSEHIST_F64)
        return bits_of_double(value);
    float narrow = (float)value;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return bits;
}

RULE uint64_t float_quiet_nan(sparsehist_type type)
{
    return float_infinity(type) | (float_infinity(type) >> 1);
}

/* To [0, largest finite]. `sample` is not NaN. */
RULE uint64_t float_clamp_to_light(sparsehist_type type, uint64_t sample)
{
    if (sample & type_sign_bit(type))
        return 0;
    return sample == float_infinity(type) ? sample - 1 : sample;
}

#endif
