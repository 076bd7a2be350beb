/* Half precision, done in integers: C11 has no such type, and going through float would round
 * twice. Both C and C++, since the CUDA back end compiles it too. */
#ifndef SPARSEHIST_BASE_HALF_H
#define SPARSEHIST_BASE_HALF_H

#include "base/inline.h"

HOST_DEVICE double double_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

HOST_DEVICE uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

HOST_DEVICE double double_of_half(uint64_t half)
{
    uint64_t sign = (half & 0x8000) << 48;
    uint64_t magnitude = half & 0x7fff;
    if (magnitude < 0x400)
        return double_of_bits(sign | bits_of_double((double)(uint32_t)magnitude * 0x1p-24));
    uint64_t rebias = magnitude >= 0x7c00 ? 2047 - 31 : 1023 - 15;
    return double_of_bits(sign | ((magnitude << 42) + (rebias << 52)));
}

/* To the nearest, ties to even. `value` is not NaN. */
HOST_DEVICE uint64_t half_of_double(double value)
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

#endif
