#include "tiles.h"

#include "like.h"

#include <stdlib.h>

static struct cell_run *columns_new(struct tile_axis across)
{
    struct cell_run *columns = calloc((size_t)across.tiles + 1, sizeof *columns);
    /* A cell without pixels stays zeroed. */
    for (uint64_t x = 0; columns && x < across.size;) {
        struct cell_run run = cell_run_at(across, x);
        columns[run.cell] = run;
        x = run.end;
    }
    return columns;
}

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
    tiles->columns = columns_new(shape.across);
    tiles->cells = calloc(cell_offset(tiles, 0, shape.down.tiles + 1), sizeof *tiles->cells);
    if (tiles->cells && tiles->columns && (places || !patterns))
        return tiles;
    tiles_free(tiles);
    return NULL;
}

void tiles_free(struct tiles *tiles)
{
    if (tiles) {
        free((void *)tiles->places);
        free((void *)tiles->columns);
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
    uint64_t samples = 0;
    for (uint32_t bin = 0; bin < bins; bin++)
        samples += counts[bin];
    if (samples == 0)
        return;
    double total = (double)samples;
    double limit = clip * total / bins;
    /* Whole numbers add up faster than doubles, and a bin is over the limit if over its floor. */
    uint64_t most = limit < total ? (uint64_t)limit : samples;
    uint64_t cut_bins = 0;
    uint64_t cut_samples = 0;
    for (uint32_t bin = 0; bin < bins; bin++) {
        cut_bins += counts[bin] > most;
        cut_samples += counts[bin] > most ? counts[bin] : 0;
    }
    double cut_share = cut_bins ? limit / total : 0;
    double spread = ((double)cut_samples / total - (double)cut_bins * cut_share) / bins;
    double share = 1 / total;
    int64_t kept = 0;
    int64_t cut = 0;
    for (uint32_t bin = 0; bin < bins; bin++) {
        cut += counts[bin] > most;
        kept += counts[bin] > most ? 0 : (int64_t)counts[bin];
        edges[bin + 1][corner] =
            (float)((double)kept * share + (double)cut * cut_share + (bin + 1) * spread);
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
    /* A tile's centre is the first corner of the cell after it, and a corner of up to 8 more. */
    float(*drawn)[CORNERS] = tiles->cells + cell_offset(tiles, column + 1, row + 1);
    draw_corner(drawn, 0, tiles->bins, counts, clip);
    for (uint32_t y = row; y <= row + 1; y++) {
        for (uint32_t x = column; x <= column + 1; x++) {
            float(*edges)[CORNERS] = tiles->cells + cell_offset(tiles, x, y);
            for (unsigned corner = edges == drawn; corner < CORNERS; corner++) {
                bool is_ours = tile_at_corner(tiles->across, x, corner % 2) == column &&
                               tile_at_corner(tiles->down, y, corner / 2) == row;
                for (size_t edge = 0, end = is_ours ? tiles->bins + 2 : 0; edge < end; edge++)
                    edges[edge][corner] = drawn[edge][0];
            }
        }
    }
}
