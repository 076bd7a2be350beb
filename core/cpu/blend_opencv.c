#include "blend.h"

/* The two nearest tiles along one axis, and the weight of the later. */
struct neighbours {
    size_t earlier;
    size_t later;
    float weight;
};

static inline struct neighbours neighbours_at(uint32_t tiles, float per_pixel, uint64_t pixel)
{
    float place = (float)(int64_t)pixel * per_pixel - 0.5F;
    int64_t earlier = place < 0 ? -1 : (int64_t)place;
    int64_t last = (int64_t)tiles - 1;
    return (struct neighbours){(size_t)(earlier < 0      ? 0
                                        : earlier < last ? earlier
                                                         : last),
                               (size_t)(earlier < last ? earlier + 1 : last),
                               place - (float)earlier};
}

static inline float mix(float earlier, float later, float weight)
{
    return earlier * (1.0F - weight) + later * weight;
}

void blend_like_opencv(const struct tiles *tiles, uint64_t x, uint64_t y, const uint64_t *samples,
                       size_t count, uint64_t *levels)
{
    const size_t bins = tiles->bins;
    const uint32_t columns = tiles->across.tiles;
    const float per_pixel = 1.0F / (float)tiles->across.padded_tile;
    struct neighbours down =
        neighbours_at(tiles->down.tiles, 1.0F / (float)tiles->down.padded_tile, y);
    const uint16_t *above = tiles->tables + down.earlier * columns * bins;
    const uint16_t *below = tiles->tables + down.later * columns * bins;
    for (size_t i = 0; i < count; i++) {
        struct neighbours across = neighbours_at(columns, per_pixel, x + i);
        size_t left = across.earlier * bins + samples[i];
        size_t right = across.later * bins + samples[i];
        float level = mix(mix(above[left], above[right], across.weight),
                          mix(below[left], below[right], across.weight), down.weight);
        levels[i] = round_like_opencv(level, (uint32_t)bins - 1);
    }
}
