/* Samples and their keys. A sample travels as its bits, zero-extended to 64. Its key is the
 * unsigned integer of the same width that sorts as the sample does. */
#ifndef SPARSEHIST_IMAGE_SAMPLE_H
#define SPARSEHIST_IMAGE_SAMPLE_H

#include "base/half.h"

HOST_DEVICE bool type_is_float(sparsehist_type type)
{
    return type >= SPARSEHIST_F16;
}

HOST_DEVICE bool type_is_unsigned(sparsehist_type type)
{
    return !type_is_float(type) && type % 2 == 1;
}

HOST_DEVICE bool type_is_signed(sparsehist_type type)
{
    return !type_is_float(type) && type % 2 == 0;
}

HOST_DEVICE unsigned type_bytes(sparsehist_type type)
{
    return type_is_float(type) ? 2U << (type - SPARSEHIST_F16) : 1U << ((type - SPARSEHIST_U8) / 2);
}

HOST_DEVICE unsigned type_bits(sparsehist_type type)
{
    return 8 * type_bytes(type);
}

HOST_DEVICE uint64_t type_sign_bit(sparsehist_type type)
{
    return (uint64_t)1 << (type_bits(type) - 1);
}

/* The highest key; for integers, also the number of steps from the lowest value to the highest. */
HOST_DEVICE uint64_t type_last_key(sparsehist_type type)
{
    return type_sign_bit(type) | (type_sign_bit(type) - 1);
}

/* The bits of +infinity. One less is the largest finite value. */
HOST_DEVICE uint64_t float_infinity(sparsehist_type type)
{
    if (type == SPARSEHIST_F16)
        return 0x7c00;
    return type == SPARSEHIST_F32 ? 0x7f800000 : 0x7ff0000000000000;
}

HOST_DEVICE bool sample_is_nan(sparsehist_type type, uint64_t sample)
{
    return type_is_float(type) && (sample & ~type_sign_bit(type)) > float_infinity(type);
}

HOST_DEVICE bool sample_is_zero(sparsehist_type type, uint64_t sample)
{
    return (type_is_float(type) ? sample & ~type_sign_bit(type) : sample) == 0;
}

/* A float's key is the middle key plus or minus its magnitude, so -0 and +0 share one. */
HOST_DEVICE uint64_t key_of_sample(sparsehist_type type, uint64_t sample)
{
    uint64_t sign = type_sign_bit(type);
    if (type_is_float(type))
        return sample & sign ? sign - (sample ^ sign) : sign + sample;
    return type_is_signed(type) ? sample ^ sign : sample;
}

HOST_DEVICE uint64_t sample_of_key(sparsehist_type type, uint64_t key)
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

HOST_DEVICE bool sample_is_nodata(sparsehist_type type, struct nodata nodata, uint64_t sample)
{
    return nodata.present && key_of_sample(type, sample) == nodata.key;
}

/* ---- Float samples to and from double ---- */

HOST_DEVICE double double_of_sample(sparsehist_type type, uint64_t sample)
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
HOST_DEVICE uint64_t sample_of_double(sparsehist_type type, double value)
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

HOST_DEVICE uint64_t float_quiet_nan(sparsehist_type type)
{
    return float_infinity(type) | (float_infinity(type) >> 1);
}

/* To [0, largest finite]. `sample` is not NaN. */
HOST_DEVICE uint64_t float_clamp_to_light(sparsehist_type type, uint64_t sample)
{
    if (sample & type_sign_bit(type))
        return 0;
    return sample == float_infinity(type) ? sample - 1 : sample;
}

/* The value of function(type, ...), with `type` as a constant, so that an ALWAYS_INLINE function
 * folds down to that type's instructions. */
#define FOR_TYPE(type, function, ...)                                   \
    ((type) == SPARSEHIST_U8    ? function(SPARSEHIST_U8, __VA_ARGS__)  \
     : (type) == SPARSEHIST_I8  ? function(SPARSEHIST_I8, __VA_ARGS__)  \
     : (type) == SPARSEHIST_U16 ? function(SPARSEHIST_U16, __VA_ARGS__) \
     : (type) == SPARSEHIST_I16 ? function(SPARSEHIST_I16, __VA_ARGS__) \
     : (type) == SPARSEHIST_U32 ? function(SPARSEHIST_U32, __VA_ARGS__) \
     : (type) == SPARSEHIST_I32 ? function(SPARSEHIST_I32, __VA_ARGS__) \
     : (type) == SPARSEHIST_U64 ? function(SPARSEHIST_U64, __VA_ARGS__) \
     : (type) == SPARSEHIST_I64 ? function(SPARSEHIST_I64, __VA_ARGS__) \
     : (type) == SPARSEHIST_F16 ? function(SPARSEHIST_F16, __VA_ARGS__) \
     : (type) == SPARSEHIST_F32 ? function(SPARSEHIST_F32, __VA_ARGS__) \
                                : function(SPARSEHIST_F64, __VA_ARGS__))

#endif
