/* Float samples to and from double. */
#ifndef SPARSEHIST_RULES_REAL_H
#define SPARSEHIST_RULES_REAL_H

#include "sample.h"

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
