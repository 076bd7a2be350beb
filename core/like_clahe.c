/* The tiles of OpenCV's CLAHE. cpu/blend_opencv.c applies them. */
#include "like.h"

#include <math.h>

void opencv_shape_tiles(struct tiles *shape, sparsehist_type type)
{
    /* If either side does not divide, both grow: one that does divide by a pixel a tile. */
    bool grows = shape->across.size % shape->across.tiles || shape->down.size % shape->down.tiles;
    shape->across.padded_tile = shape->across.size / shape->across.tiles + grows;
    shape->down.padded_tile = shape->down.size / shape->down.tiles + grows;
    shape->bins = type == SPARSEHIST_U8 ? 256 : 65536;
}

void opencv_draw_tile(struct tiles *tiles, size_t tile, const uint64_t *counts, double clip)
{
    uint32_t bins = tiles->bins;
    uint64_t area = tiles->across.padded_tile * tiles->down.padded_tile;
    uint64_t limit = (uint64_t)fmax(fmin(clip * (double)area / bins, (double)area), 1);
    uint64_t excess = 0;
    for (uint32_t bin = 0; bin < bins; bin++)
        excess += counts[bin] > limit ? counts[bin] - limit : 0;

    /* What does not divide among the bins goes to every `step`th one. */
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there are 256 bins or 65536
    uint64_t rest = excess % bins;
    uint64_t step = rest ? bins / rest : 1;
    float scale = (float)(bins - 1) / (float)area;
    uint16_t *table = tiles->tables + tile * bins;
    uint64_t sum = 0;
    for (uint64_t bin = 0, next_extra = 0; bin < bins; bin++) {
        bool gets_extra = bin == next_extra && bin < rest * step;
        next_extra += gets_extra ? step : 0;
        sum += (counts[bin] < limit ? counts[bin] : limit) + excess / bins + gets_extra;
        table[bin] = (uint16_t)round_like_opencv((float)sum * scale, bins - 1);
    }
}
