/* OpenCV's CLAHE, bit for bit. Its arithmetic is kept in its order and precision. */
#ifndef SPARSEHIST_PIXEL_COMPAT_CLAHE_H
#define SPARSEHIST_PIXEL_COMPAT_CLAHE_H

#include "pixel/clahe.h"
#include "pixel/compat/cdf.h"

/* The axes span the padded page, so that all tiles have one size. */
struct opencv_tiles {
    struct tile_axis x;
    struct tile_axis y;
    struct binning binning;
    float x_scale; /* tiles for each pixel */
    float y_scale;
    uint16_t *luts; /* by row, column and sample */
};

HOST_DEVICE uint64_t opencv_lut_offset(const struct opencv_tiles *tiles, uint32_t column,
                                       uint32_t row)
{
    return ((uint64_t)row * tiles->x.tiles + column) * tiles->binning.bins;
}

HOST_DEVICE void opencv_clipped_cdf(const uint64_t *counts, uint32_t bins, uint64_t area,
                                    double clip, uint16_t *lut)
{
    uint64_t limit = (uint64_t)fmax(fmin(clip * (double)area / bins, (double)area), 1.0);
    uint64_t excess = 0;
    for (uint32_t bin = 0; bin < bins; bin++)
        excess += counts[bin] > limit ? counts[bin] - limit : 0;

    /* What does not divide among the bins goes to every `step`th one. */
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there are 256 bins or 65536
    uint64_t rest = excess % bins;
    uint64_t step = rest ? bins / rest : 1;
    float scale = (float)(bins - 1) / (float)area;
    uint64_t sum = 0;
    for (uint64_t bin = 0, next_extra = 0; bin < bins; bin++) {
        bool gets_extra = bin == next_extra && bin < rest * step;
        next_extra += gets_extra ? step : 0;
        sum += (counts[bin] < limit ? counts[bin] : limit) + excess / bins + gets_extra;
        lut[bin] = (uint16_t)opencv_round((float)sum * scale, bins - 1);
    }
}

/* The two nearest tiles along one axis, and the weight of the later. */
struct neighbours {
    uint32_t earlier;
    uint32_t later;
    float weight;
};

HOST_DEVICE struct neighbours opencv_neighbours(uint32_t tiles, float scale, uint64_t pixel)
{
    float place = (float)(int64_t)pixel * scale - 0.5F;
    int64_t earlier = place < 0 ? -1 : (int64_t)place;
    int64_t last = (int64_t)tiles - 1;
    struct neighbours found = {(uint32_t)(earlier < 0      ? 0
                                          : earlier < last ? earlier
                                                           : last),
                               (uint32_t)(earlier < last ? earlier + 1 : last),
                               place - (float)earlier};
    return found;
}

HOST_DEVICE float opencv_lerp(float earlier, float later, float weight)
{
    return earlier * (1.0F - weight) + later * weight;
}

HOST_DEVICE uint32_t opencv_clahe_level(const struct opencv_tiles *tiles, uint64_t pixel_x,
                                        uint64_t pixel_y, uint64_t sample)
{
    struct neighbours x = opencv_neighbours(tiles->x.tiles, tiles->x_scale, pixel_x);
    struct neighbours y = opencv_neighbours(tiles->y.tiles, tiles->y_scale, pixel_y);
    const uint16_t *entry = tiles->luts + sample;
    float above = opencv_lerp(entry[opencv_lut_offset(tiles, x.earlier, y.earlier)],
                              entry[opencv_lut_offset(tiles, x.later, y.earlier)], x.weight);
    float below = opencv_lerp(entry[opencv_lut_offset(tiles, x.earlier, y.later)],
                              entry[opencv_lut_offset(tiles, x.later, y.later)], x.weight);
    return opencv_round(opencv_lerp(above, below, y.weight), tiles->binning.bins - 1);
}

#endif
