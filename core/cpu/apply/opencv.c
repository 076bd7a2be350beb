/* opencv_clahe_level() for a row. Between two centres the LUTs stay the same, so the entries are
 * fetched first, and the arithmetic is then done on vectors. */
#include "cpu/apply/apply.h"

#define BATCH 256

ALWAYS_INLINE void fetch(unsigned bytes, const struct opencv_tiles *tiles, const uint8_t *samples,
                         int64_t stride, const int32_t *columns, int32_t count, struct neighbours y,
                         uint16_t (*restrict entries)[BATCH])
{
    const uint16_t *above = tiles->luts + opencv_lut_offset(tiles, 0, y.earlier);
    const uint16_t *below = tiles->luts + opencv_lut_offset(tiles, 0, y.later);
    const int32_t last = (int32_t)tiles->x.tiles - 1;
    for (int32_t i = 0; i < count;) {
        const int32_t column = columns[i];
        const size_t left = (size_t)(column < 0 ? 0 : column < last ? column : last) << 8 * bytes;
        const size_t right = (size_t)(column < last ? column + 1 : last) << 8 * bytes;
        for (; i < count && columns[i] == column; i++) {
            size_t sample = raw_load(bytes, samples + i * stride);
            entries[0][i] = above[left + sample];
            entries[1][i] = above[right + sample];
            entries[2][i] = below[left + sample];
            entries[3][i] = below[right + sample];
        }
    }
}

ALWAYS_INLINE void blend_batch(unsigned bytes, const struct opencv_tiles *tiles,
                               const struct span *span, uint32_t channel, int64_t start,
                               int32_t count)
{
    const struct neighbours y = opencv_neighbours(tiles->y.tiles, tiles->y_scale, span->y);
    const float per_pixel = tiles->x_scale;
    const int32_t x = (int32_t)(span->x + (uint64_t)start);
    int32_t columns[BATCH];
    float weights[BATCH];
    for (int32_t i = 0; i < count; i++) {
        float place = (float)(x + i) * per_pixel - 0.5F;
        columns[i] = (int32_t)place - (place < 0);
        weights[i] = place - (float)columns[i];
    }

    uint16_t entries[CORNERS][BATCH];
    const int64_t in_stride = span->source.x_stride;
    fetch(bytes, tiles, raster_channel(&span->source, channel) + start * in_stride, in_stride,
          columns, count, y, entries);

    int32_t levels[BATCH];
    for (int32_t i = 0; i < count; i++) {
        float above = opencv_lerp(entries[0][i], entries[1][i], weights[i]);
        float below = opencv_lerp(entries[2][i], entries[3][i], weights[i]);
        /* A mix errs by far less than a half, so it cannot round beyond the highest level. */
        levels[i] = (int32_t)((opencv_lerp(above, below, y.weight) + 0x1p23F) - 0x1p23F);
    }
    const int64_t out_stride = span->destination.x_stride;
    uint8_t *out = raster_channel(&span->destination, channel) + start * out_stride;
    for (int32_t i = 0; i < count; i++)
        raw_store(bytes, out + i * out_stride, (uint64_t)levels[i]);
}

void blend_channel_opencv(sparsehist_type type, const struct opencv_tiles *tiles,
                          const struct span *span, uint32_t channel)
{
    for (int64_t start = 0; start < span->pixels; start += BATCH) {
        int32_t count = span->pixels - start < BATCH ? (int32_t)(span->pixels - start) : BATCH;
        if (type == SPARSEHIST_U8)
            blend_batch(1, tiles, span, channel, start, count);
        else
            blend_batch(2, tiles, span, channel, start, count);
    }
}
