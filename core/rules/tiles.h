/* CLAHE: a curve for each tile, blended between the tiles' centres. */
#ifndef SPARSEHIST_RULES_TILES_H
#define SPARSEHIST_RULES_TILES_H

#include "ramp.h"

/* Where a sample lies among the bins: p = bin + fraction. */
struct place {
    uint32_t bin;
    float fraction;
};

struct tile_axis {
    uint64_t size; /* in pixels */
    uint32_t tiles;
    uint64_t padded_tile; /* like OpenCV, the size of every tile; otherwise 0 */
};

#define CORNERS 4

/* The pixels from one on that share a cell, along one axis. */
struct cell_run {
    uint32_t cell;
    uint64_t first;
    uint64_t end;
    float weight; /* of the later centre, at the first pixel */
    float weight_step;
};

/* A cell lies between four centres: top left, top right, bottom left, bottom right. The outermost
 * cells have a centre twice. A cell is `bins + 2` rows of a float for each corner: the curves at
 * the bins' edges, then 1 if the corner's tile has samples. An empty tile has zeros. */
struct tiles {
    struct tile_axis across;
    struct tile_axis down;
    uint32_t bins;
    struct ramp range;
    const struct place *places;     /* for each bit pattern of an input of up to 16 bits */
    const struct cell_run *columns; /* of cells, each from its start; on the host only */
    float (*cells)[CORNERS];
    uint16_t *tables; /* like OpenCV, in place of the last four: by row, column and sample */
};

RULE bool tiles_are_padded(const struct tiles *tiles)
{
    return tiles->across.padded_tile > 0;
}

/* To the nearest integer, ties to even, for 0 to 2^23: the sum has no room for a fraction. */
RULE uint32_t round_like_opencv(float value, uint32_t highest)
{
    uint32_t rounded = (uint32_t)((value + 0x1p23F) - 0x1p23F);
    return rounded < highest ? rounded : highest;
}

/* A division of 128 bits takes several times as long. */
RULE uint64_t quotient(uint128 dividend, uint64_t divisor)
{
    return dividend >> 64 ? (uint64_t)(dividend / divisor) : (uint64_t)dividend / divisor;
}

RULE uint64_t tile_start(struct tile_axis axis, uint64_t tile)
{
    return quotient((uint128)tile * axis.size, axis.tiles);
}

RULE uint32_t tile_of_pixel(struct tile_axis axis, uint64_t pixel)
{
    return (uint32_t)quotient(((uint128)pixel + 1) * axis.tiles - 1, axis.size);
}

/* Pixels along one axis of a block that count in a tile. Padding makes some count in a second. */
struct piece {
    uint32_t start;
    uint32_t size;
    uint32_t tile;
};

/* One for each tile, and one for each pixel of padding. */
RULE uint64_t axis_pieces(struct tile_axis axis)
{
    return axis.tiles + (axis.padded_tile ? axis.padded_tile * axis.tiles - axis.size : 0);
}

/* The part of a piece in a block that starts at `origin`; of size 0 if there is none. */
RULE struct piece piece_in_block(struct tile_axis axis, uint64_t index, uint64_t origin,
                                 uint32_t extent)
{
    uint64_t tile = index;
    uint64_t start = axis.padded_tile ? index * axis.padded_tile : tile_start(axis, index);
    uint64_t end = axis.padded_tile ? start + axis.padded_tile : tile_start(axis, index + 1);
    if (index >= axis.tiles) {
        /* A mirror at each edge pixel, which is not repeated. */
        uint64_t pixel = axis.size + index - axis.tiles;
        uint64_t period = 2 * (axis.size - 1);
        uint64_t phase = period ? pixel % period : 0;
        start = phase < axis.size ? phase : period - phase;
        end = start + 1;
        tile = pixel / axis.padded_tile;
    }
    start = start > origin ? start : origin;
    end = end < origin + extent ? end : origin + extent;
    struct piece piece = {(uint32_t)(start - origin), start < end ? (uint32_t)(end - start) : 0,
                          (uint32_t)tile};
    return piece;
}

RULE struct cell_run cell_run_at(struct tile_axis axis, uint64_t pixel)
{
    uint32_t tile = tile_of_pixel(axis, pixel);
    /* Centres are doubled, to be whole numbers. */
    uint64_t own = tile_start(axis, tile) + tile_start(axis, tile + 1) - 1;
    uint32_t cell = tile + (2 * pixel >= own);
    struct cell_run run = {cell, pixel, axis.size, 0, 0};
    if (cell == axis.tiles)
        return run;
    uint64_t later = tile_start(axis, cell) + tile_start(axis, cell + 1) - 1;
    run.end = (later + 1) / 2;
    if (cell == 0)
        return run;
    uint64_t earlier = tile_start(axis, cell - 1) + tile_start(axis, cell) - 1;
    run.weight = (float)((double)(2 * pixel - earlier) / (double)(later - earlier));
    run.weight_step = (float)(2 / (double)(later - earlier));
    return run;
}

RULE uint64_t cell_offset(const struct tiles *tiles, uint32_t column, uint32_t row)
{
    return ((uint64_t)row * (tiles->across.tiles + 1) + column) * (tiles->bins + 2);
}

/* The bin is exact for integers. NaN lies at the start. */
RULE struct place place_of_sample(sparsehist_type type, const struct ramp *range, uint32_t bins,
                                  uint64_t sample)
{
    double position;
    uint64_t bin;
    if (!type_is_float(type) && range->has_keys) {
        uint64_t part = ramp_key_part(range, key_of_sample(type, sample));
        uint64_t whole = range->high_key - range->low_key;
        // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a ramp has low < high
        bin = whole >> 32 ? (uint64_t)((uint128)part * bins / whole) : part * bins / whole;
        position = (double)part * bins / (double)whole;
    } else {
        struct ramp_share share = ramp_share_of(range, value_of_sample(type, sample));
        double scale = share.whole < 0x1p900 ? 1 : 0x1p-32;
        position = share.part * scale * bins / (share.whole * scale);
        bin = (uint64_t)position;
    }
    struct place place = {bin < bins ? (uint32_t)bin : bins - 1, 0};
    place.fraction = (float)(position - place.bin);
    return place;
}

RULE struct place place_in_tiles(sparsehist_type type, const struct tiles *tiles, uint64_t sample)
{
    return type_bits(type) <= 16 ? tiles->places[sample]
                                 : place_of_sample(type, &tiles->range, tiles->bins, sample);
}

/* The bin of a valid key. That of a pixel's brightness is clamped, as the pixel will be. */
RULE uint32_t bin_of_key(sparsehist_type type, const struct tiles *tiles, bool is_brightness,
                         uint64_t key)
{
    uint64_t sample = sample_of_key(type, key);
    if (is_brightness && type_is_float(type))
        sample = float_clamp_to_light(type, sample);
    return tiles_are_padded(tiles) ? (uint32_t)sample : place_in_tiles(type, tiles, sample).bin;
}

#endif
