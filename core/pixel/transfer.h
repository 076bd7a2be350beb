/* sRGB's transfer function, for curves that work in another encoding than the samples have. */
#ifndef SPARSEHIST_PIXEL_TRANSFER_H
#define SPARSEHIST_PIXEL_TRANSFER_H

#include "pixel/level.h"

/* From the stored encoding to the working one. */
enum transfer {
    TRANSFER_NONE,
    TRANSFER_ENCODE, /* linear light to sRGB */
    TRANSFER_DECODE,
};

/* The CPU's and the GPU's pow() differ in the last bit, so these are series, good to 1e-12. */

/* Of a normal number above 0. */
HOST_DEVICE double series_log2(double x)
{
    /* x = m 2^exponent, with m between the square roots of 1/2 and 2. */
    uint64_t shifted = bits_of_double(x) + (0x3ff0000000000000 - 0x3fe6a09e667f3bcd);
    int32_t exponent = (int32_t)(shifted >> 52) - 1023;
    double m = double_of_bits((shifted & 0xfffffffffffff) + 0x3fe6a09e667f3bcd);
    double s = (m - 1) / (m + 1);
    double s2 = s * s;
    double s4 = s2 * s2;
    double series = (1 + s2 * (1.0 / 3)) + s4 * (1.0 / 5 + s2 * (1.0 / 7)) +
                    s4 * s4 * ((1.0 / 9 + s2 * (1.0 / 11)) + s4 * (1.0 / 13 + s2 * (1.0 / 15)));
    return exponent + s * series * 2.8853900817779268; /* 2 / ln 2 */
}

/* For `x` from -1000; it stops growing at 1000. */
HOST_DEVICE double series_exp2(double x)
{
    x = x < 1000 ? x : 1000;
    int32_t biased = (int32_t)(x + 1023.5);
    double r = (x - (biased - 1023)) * 0.6931471805599453;
    double r2 = r * r;
    double r4 = r2 * r2;
    double low = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
    double middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
    double high = (1.0 / 40320 + r * (1.0 / 362880)) + r2 * (1.0 / 3628800);
    return (low + r4 * (middle + r4 * high)) * double_of_bits((uint64_t)biased << 52);
}

/* Both go on as a straight line below 0 and as a power above 1, and leave 1 exactly. There is no
 * branch on `x`, so that a loop over this is vectorised. */
HOST_DEVICE double apply_transfer(bool encodes, double x)
{
    const double knee = encodes ? 0.0031308 : 0.04045;
    double line = (x < -0x1p1000 ? -0x1p1000 : x) * (encodes ? 12.92 : 1 / 12.92);
    double base = x > knee ? x : knee;
    base = encodes ? base : 1 + (base - 1) * (1 / 1.055);
    double power = series_exp2(series_log2(base) * (encodes ? 1 / 2.4 : 2.4));
    power = encodes ? 1 + 1.055 * (power - 1) : power;
    return x > knee ? power : line;
}

/* In these `transfer` is not TRANSFER_NONE, and values are shares of white. */

HOST_DEVICE double to_working(enum transfer transfer, double stored)
{
    return apply_transfer(transfer == TRANSFER_ENCODE, stored);
}

HOST_DEVICE double to_stored(enum transfer transfer, double working)
{
    return apply_transfer(transfer == TRANSFER_DECODE, working);
}

HOST_DEVICE double working_share(enum transfer transfer, sparsehist_type type, uint64_t white,
                                 uint64_t sample)
{
    return to_working(transfer, share_of_sample(type, white, sample));
}

/* `share` is not NaN. Integers are clamped. */
HOST_DEVICE uint64_t stored_sample(enum transfer transfer, sparsehist_type type, uint64_t white,
                                   double share)
{
    return sample_of_share(type, white, to_stored(transfer, share));
}

#endif
