#include "tiles.h"

#include "like.h"

#include <stdlib.h>

struct tiles *tiles_new(struct tiles shape, sparsehist_type input)
{
    struct tiles *tiles = malloc(sizeof *tiles);
    if (!tiles)
        return NULL;
    *tiles = shape;
    if (tiles_are_padded(tiles)) {
        tiles->tables = calloc((size_t)shape.across.tiles * shape.down.tiles * shape.bins,
                               sizeof *tiles->tables);
        if (tiles->tables)
            return tiles;
        free(tiles);
        return NULL;
    }
    size_t patterns = type_bits(input) <= 16 ? type_last_key(input) + 1 : 0;
    struct place *places = patterns ? malloc(patterns * sizeof *places) : NULL;
    for (size_t sample = 0; places && sample < patterns; sample++)
        places[sample] = place_of_sample(input, &shape.range, shape.bins, sample);
    tiles->places = places;
    tiles->cells = calloc(cell_offset(tiles, 0, shape.down.tiles + 1), sizeof *tiles->cells);
    if (tiles->cells && (places || !patterns))
        return tiles;
    tiles_free(tiles);
    return NULL;
}

void tiles_free(struct tiles *tiles)
{
    if (tiles) {
        free((void *)tiles->places);
        free(tiles->cells);
        free(tiles->tables);
    }
    free(tiles);
}

/* Along one axis: the tile whose centre is the earlier or the later of a cell's two. */
static uint32_t tile_at_corner(struct tile_axis axis, uint32_t cell, bool is_later)
{
    uint32_t tile = is_later || cell == 0 ? cell : cell - 1;
    return tile < axis.tiles ? tile : axis.tiles - 1;
}

/* Each bin is cut to clip n / B, and the excess is spread evenly over all bins. */
static void draw_corner(float (*edges)[CORNERS], unsigned corner, uint32_t bins,
                        const uint64_t *counts, double clip)
{
    double total = 0;
    for (uint32_t bin = 0; bin < bins; bin++)
        total += (double)counts[bin];
    if (total == 0)
        return;
    double limit = clip * total / bins;
    double excess = 0;
    for (uint32_t bin = 0; bin < bins; bin++)
        excess += (double)counts[bin] > limit ? (double)counts[bin] - limit : 0;
    double below = 0;
    for (uint32_t bin = 0; bin < bins; bin++) {
        below += ((double)counts[bin] > limit ? limit : (double)counts[bin]) + excess / bins;
        edges[bin + 1][corner] = (float)(below / total);
    }
    edges[bins + 1][corner] = 1;
}

void tiles_draw(struct tiles *tiles, uint32_t column, uint32_t row, const uint64_t *counts,
                double clip)
{
    if (tiles_are_padded(tiles)) {
        opencv_draw_tile(tiles, (size_t)row * tiles->across.tiles + column, counts, clip);
        return;
    }
    for (uint32_t y = row; y <= row + 1; y++) {
        for (uint32_t x = column; x <= column + 1; x++) {
            for (unsigned corner = 0; corner < CORNERS; corner++) {
                if (tile_at_corner(tiles->across, x, corner % 2) == column &&
                    tile_at_corner(tiles->down, y, corner / 2) == row)
                    draw_corner(tiles->cells + cell_offset(tiles, x, y), corner, tiles->bins,
                                counts, clip);
            }
        }
    }
}

uint32_t tiles_bin(const struct tiles *tiles, sparsehist_type type, uint64_t sample)
{
    if (tiles_are_padded(tiles))
        return (uint32_t)sample;
    return tiles->places ? tiles->places[sample].bin
                         : place_of_sample(type, &tiles->range, tiles->bins, sample).bin;
}

/* One for each tile, and one for each pixel of padding. */
uint64_t axis_pieces(struct tile_axis axis)
{
    return axis.tiles + (axis.padded_tile ? axis.padded_tile * axis.tiles - axis.size : 0);
}

struct piece axis_piece(struct tile_axis axis, uint64_t index)
{
    if (!axis.padded_tile)
        return (struct piece){tile_start(axis, index), tile_start(axis, index + 1),
                              (uint32_t)index};
    if (index < axis.tiles) {
        uint64_t start = index * axis.padded_tile;
        uint64_t end = start + axis.padded_tile;
        return (struct piece){start < axis.size ? start : axis.size,
                              end < axis.size ? end : axis.size, (uint32_t)index};
    }
    /* A mirror at each edge pixel, which is not repeated. */
    uint64_t pixel = axis.size + index - axis.tiles;
    uint64_t period = 2 * (axis.size - 1);
    uint64_t phase = period ? pixel % period : 0;
    uint64_t mirrored = phase < axis.size ? phase : period - phase;
    return (struct piece){mirrored, mirrored + 1, (uint32_t)(pixel / axis.padded_tile)};
}
