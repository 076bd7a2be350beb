/* Other libraries' equalize and match, bit for bit. C(v) counts the keys up to v, and N all. */
#ifndef SPARSEHIST_PIXEL_COMPAT_CDF_H
#define SPARSEHIST_PIXEL_COMPAT_CDF_H

#include "pixel/cdf.h"

#include <math.h>

/* To the nearest integer, ties to even, for 0 to 2^23: the sum has no room for a fraction. */
HOST_DEVICE uint32_t opencv_round(float value, uint32_t highest)
{
    uint32_t rounded = (uint32_t)((value + 0x1p23F) - 0x1p23F);
    return rounded < highest ? rounded : highest;
}

/* rne(f32(C(v) - C(min)) * (255f / f32(N - C(min)))) */
HOST_DEVICE uint64_t opencv_equalize_level(struct count_summary all, uint64_t cdf)
{
    return opencv_round((float)(cdf - all.lowest) * (255.0F / (float)(all.total - all.lowest)),
                        255);
}

/* Pillow keeps the samples if this is 0. */
HOST_DEVICE uint64_t pillow_step(struct count_summary all)
{
    return (all.total - all.highest) / 255;
}

/* min(255, (C(v - 1) + s // 2) // s) */
HOST_DEVICE uint64_t pillow_equalize_level(uint64_t step, uint64_t cdf_below)
{
    uint128 level = ((uint128)cdf_below + step / 2) / step;
    return level < 255 ? (uint64_t)level : 255;
}

/* A point of the reference's values over their cumulative shares. */
struct knot {
    double share;
    double value;
};

/* As numpy.interp, which scikit-image matches with. */
HOST_DEVICE double numpy_interpolate(struct knot left, struct knot right, double share)
{
    if (right.share <= share)
        return right.value;
    if (share <= left.share)
        return left.value;
    double slope = (right.value - left.value) / (right.share - left.share);
    double value = slope * (share - left.share) + left.value;
    return isnan(value) ? slope * (share - right.share) + right.value : value;
}

#endif
