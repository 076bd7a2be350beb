/* Samples and their keys. A sample travels as its bits, zero-extended to 64. Its key is the
 * unsigned integer of the same width that sorts as the sample does. */
#ifndef SPARSEHIST_RULES_SAMPLE_H
#define SPARSEHIST_RULES_SAMPLE_H

#include "rule.h"

RULE bool type_is_float(sparsehist_type type)
{
    return type >= SPARSEHIST_F16;
}

RULE bool type_is_unsigned(sparsehist_type type)
{
    return !type_is_float(type) && type % 2 == 1;
}

RULE bool type_is_signed(sparsehist_type type)
{
    return !type_is_float(type) && type % 2 == 0;
}

RULE unsigned type_bytes(sparsehist_type type)
{
    return type_is_float(type) ? 2U << (type - SPARSEHIST_F16) : 1U << ((type - SPARSEHIST_U8) / 2);
}

RULE unsigned type_bits(sparsehist_type type)
{
    return 8 * type_bytes(type);
}

RULE uint64_t type_sign_bit(sparsehist_type type)
{
    return (uint64_t)1 << (type_bits(type) - 1);
}

/* The highest key; for integers, also the number of steps from the lowest value to the highest. */
RULE uint64_t type_last_key(sparsehist_type type)
{
    return type_sign_bit(type) | (type_sign_bit(type) - 1);
}

/* The bits of +infinity. One less is the largest finite value. */
RULE uint64_t float_infinity(sparsehist_type type)
{
    if (type == SPARSEHIST_F16)
        return 0x7c00;
    return type == SPARSEHIST_F32 ? 0x7f800000 : 0x7ff0000000000000;
}

RULE bool sample_is_nan(sparsehist_type type, uint64_t sample)
{
    return type_is_float(type) && (sample & ~type_sign_bit(type)) > float_infinity(type);
}

RULE bool sample_is_zero(sparsehist_type type, uint64_t sample)
{
    return (type_is_float(type) ? sample & ~type_sign_bit(type) : sample) == 0;
}

/* A float's key is the middle key plus or minus its magnitude, so -0 and +0 share one. */
RULE uint64_t key_of_sample(sparsehist_type type, uint64_t sample)
{
    uint64_t sign = type_sign_bit(type);
    if (type_is_float(type))
        return sample & sign ? sign - (sample ^ sign) : sign + sample;
    return type_is_signed(type) ? sample ^ sign : sample;
}

RULE uint64_t sample_of_key(sparsehist_type type, uint64_t key)
{
    uint64_t sign = type_sign_bit(type);
    if (type_is_float(type))
        return key & sign ? key ^ sign : sign | (sign - key);
    return type_is_signed(type) ? key ^ sign : key;
}

/* A sample that is never counted and never produced. */
struct nodata {
    bool present;
    uint64_t key;
};

RULE bool sample_is_nodata(sparsehist_type type, struct nodata nodata, uint64_t sample)
{
    return nodata.present && key_of_sample(type, sample) == nodata.key;
}

#endif
