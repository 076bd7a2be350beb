/* CLAHE for one sample: the curves of the four tiles around it, blended. */
#ifndef SPARSEHIST_RULES_BLEND_H
#define SPARSEHIST_RULES_BLEND_H

#include "level.h"
#include "tiles.h"

/* Where a pixel lies along one axis: in which cell, and how near to its later centre. */
struct position {
    uint32_t cell;
    float weight;
};

RULE struct position position_across(const struct cell_run *column, uint64_t x)
{
    struct position position = {column->cell, column->weight + (float)(int64_t)(x - column->first) *
                                                                   column->weight_step};
    return position;
}

RULE struct position position_down(struct tile_axis down, uint64_t y)
{
    struct cell_run run = cell_run_at(down, y);
    struct position position = {run.cell, run.weight};
    return position;
}

RULE float part_way(float from, float to, float weight)
{
    return from + weight * (to - from);
}

RULE float blend_corners(const float corners[CORNERS], float across, float down)
{
    return part_way(part_way(corners[0], corners[2], down), part_way(corners[1], corners[3], down),
                    across);
}

/* About 0 to 1. Empty tiles drop out. */
RULE float level_between_tiles(const struct tiles *tiles, struct position across,
                               struct position down, struct place place)
{
    uint64_t cell = cell_offset(tiles, across.cell, down.cell);
    const float *start = tiles->cells[cell + place.bin];
    const float *end = tiles->cells[cell + place.bin + 1];
    const float *present = tiles->cells[cell + tiles->bins + 1];
    float corners[CORNERS];
    for (unsigned corner = 0; corner < CORNERS; corner++)
        corners[corner] = part_way(start[corner], end[corner], place.fraction);
    float level = blend_corners(corners, across.weight, down.weight);
    float weight = blend_corners(present, across.weight, down.weight);
    return weight > 0 ? level / weight : ((float)place.bin + place.fraction) / (float)tiles->bins;
}

RULE uint64_t sample_of_level(sparsehist_type output, float level)
{
    level = level > 0 ? (level < 1 ? level : 1) : 0;
    if (type_is_float(output))
        return sample_of_double(output, level);
    float steps_and_half = level * (float)type_last_key(output) + 0.5F;
    if (type_bits(output) <= 16)
        return sample_of_key(output, (uint32_t)steps_and_half);
    return sample_of_key(output, steps_of_fraction(level, type_last_key(output)));
}

/* ---- Like OpenCV ---- */

/* The two nearest tiles along one axis, and the weight of the later. */
struct neighbours {
    uint32_t earlier;
    uint32_t later;
    float weight;
};

RULE struct neighbours neighbours_at(struct tile_axis axis, uint64_t pixel)
{
    float place = (float)(int64_t)pixel * (1.0F / (float)(int64_t)axis.padded_tile) - 0.5F;
    int64_t earlier = place < 0 ? -1 : (int64_t)place;
    int64_t last = (int64_t)axis.tiles - 1;
    struct neighbours found = {(uint32_t)(earlier < 0      ? 0
                                          : earlier < last ? earlier
                                                           : last),
                               (uint32_t)(earlier < last ? earlier + 1 : last),
                               place - (float)earlier};
    return found;
}

RULE float mix_like_opencv(float earlier, float later, float weight)
{
    return earlier * (1.0F - weight) + later * weight;
}

/* Of the first sample's entry, in the table of a tile. */
RULE uint64_t table_offset(const struct tiles *tiles, uint32_t column, uint32_t row)
{
    return ((uint64_t)row * tiles->across.tiles + column) * tiles->bins;
}

RULE uint32_t level_like_opencv(const struct tiles *tiles, struct neighbours across,
                                struct neighbours down, uint64_t sample)
{
    const uint16_t *entry = tiles->tables + sample;
    float above =
        mix_like_opencv(entry[table_offset(tiles, across.earlier, down.earlier)],
                        entry[table_offset(tiles, across.later, down.earlier)], across.weight);
    float below =
        mix_like_opencv(entry[table_offset(tiles, across.earlier, down.later)],
                        entry[table_offset(tiles, across.later, down.later)], across.weight);
    return round_like_opencv(mix_like_opencv(above, below, down.weight), tiles->bins - 1);
}

#endif
