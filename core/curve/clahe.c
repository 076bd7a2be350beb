/* CLAHE: the cells of pixel/clahe.h, from the counts of each tile. With a clip limit, equalize is
 * the same for one tile, whose counts the histogram gives. */
#include "base/error.h"
#include "base/number.h"
#include "curve/curve.h"
#include "curve/lut.h"
#include "histogram/percentile.h"

#include <math.h>
#include <stdlib.h>

static sparsehist_status prepare(struct curve_spec *spec, sparsehist_error *error)
{
    return spec->clahe.clip == 0 || spec->clahe.clip >= 1
               ? SPARSEHIST_OK
               : FAIL_ARGUMENT(error, "the clip limit must be 1 or more");
}

static sparsehist_status lay_out(const struct curve_spec *spec, uint64_t width, uint64_t height,
                                 struct tile_grid *grid, sparsehist_error *error)
{
    *grid = (struct tile_grid){{width, (uint32_t)min_u64(spec->clahe.columns, width)},
                               {height, (uint32_t)min_u64(spec->clahe.rows, height)},
                               spec->clahe.bins};
    return (width | height) >> 60 ? FAIL_ARGUMENT(error, "there can be at most 2^60 pixels a side")
                                  : SPARSEHIST_OK;
}

static uint32_t distinct_in_range(sparsehist_type type, const struct key_counts *hist,
                                  const struct ramp *range, uint32_t limit)
{
    uint32_t distinct = 0;
    for (uint64_t row = 0; row < hist->distinct && distinct < limit; row++) {
        double value = value_of_sample(type, sample_of_key(type, hist->keys[row]));
        distinct += range->has_keys
                        ? hist->keys[row] >= range->low_key && hist->keys[row] <= range->high_key
                        : value >= range->low && value <= range->high;
    }
    return distinct;
}

static struct cell_run *columns_new(struct tile_axis axis)
{
    struct cell_run *columns = calloc((size_t)axis.tiles + 1, sizeof *columns);
    /* A cell without pixels stays zeroed. */
    for (uint64_t x = 0; columns && x < axis.size;) {
        struct cell_run run = cell_run_at(axis, x);
        columns[run.cell] = run;
        x = run.end;
    }
    return columns;
}

/* In an image too small for the percentiles to leave one pixel out, a hot or a cold one would take
 * nearly all bins. */
static void leave_out_lone_extremes(const struct curve_input *input, struct ramp *range)
{
    const sparsehist_type type = input->spec->format.type;
    const sparsehist_range *asked = &input->spec->range;
    struct key_counts rest = finite_part(type, *input->hist);
    if (rest.total < 100 || rest.distinct < 4 || number_as_double(asked->low) == 0 ||
        number_as_double(asked->high) == 100)
        return;
    const uint64_t low_key = rest.keys[1], high_key = rest.keys[rest.distinct - 2];
    const double low = value_of_sample(type, sample_of_key(type, low_key));
    const double high = value_of_sample(type, sample_of_key(type, high_key));
    const double far = 8 * (high - low);
    if (!(far > 0))
        return;
    if (rest.counts[0] == 1 && low - range->low > far) {
        range->low = low;
        range->low_key = low_key;
    }
    if (rest.counts[rest.distinct - 1] == 1 && range->high - high > far) {
        range->high = high;
        range->high_key = high_key;
    }
}

/* False if the image is flat. */
static bool choose_bins(const struct curve_input *input, struct binning *binning)
{
    const struct curve_spec *spec = input->spec;
    sparsehist_type type = spec->format.type;
    enum map_mode mode = input->mapping->mode;
    struct ramp *range = &binning->range;
    *binning = (struct binning){spec->clahe.bins, .clamps = mode == MAP_VALUE || mode == MAP_LUMA,
                                .transfer = spec->transfer, .white = spec->format.white};
    if (!range_in_counts(&spec->range, type, spec->format.white, input->hist, range))
        return false;
    if (spec->range.kind == SPARSEHIST_RANGE_PERCENTILES) {
        leave_out_lone_extremes(input, range);
        binning->bins = distinct_in_range(type, input->hist, range, binning->bins);
    }
    if (spec->transfer) {
        double black = type_is_float(type) ? 0 : value_of_sample(type, sample_of_key(type, 0));
        double white = type_is_float(type) ? 1 : (double)spec->format.white;
        double low = to_working(spec->transfer, (range->low - black) / white);
        double high = to_working(spec->transfer, (range->high - black) / white);
        *range = (struct ramp){.low = low, .high = fmax(high, nextafter(low, INFINITY))};
    }
    return true;
}

static sparsehist_status build_one_tile(const struct curve_input *input,
                                        struct channel_curve *curve, sparsehist_error *error)
{
    const struct key_counts *hist = input->hist;
    struct polyline *line = &curve->polyline;
    if (!choose_bins(input, &line->binning))
        return SPARSEHIST_OK;
    curve->form = CURVE_POLYLINE;
    line->edges = calloc(line->binning.bins + 2, sizeof *line->edges);
    if (!line->edges)
        return FAIL_MEMORY(error);
    uint64_t counts[DEFAULT_BINS] = {0};
    sparsehist_type type = input->mapping->input;
    for (uint64_t row = 0; row < hist->distinct; row++)
        counts[place_of_sample(type, &line->binning, sample_of_key(type, hist->keys[row])).bin] +=
            hist->counts[row];
    clipped_cdf(counts, line->binning.bins, input->spec->clahe.clip, line->edges);
    return lut_from_formula(curve, input->mapping, error);
}

static sparsehist_status build(const struct curve_input *input, struct channel_curve *curve,
                               sparsehist_error *error)
{
    const struct curve_spec *spec = input->spec;
    sparsehist_type type = spec->format.type;
    struct binning binning;
    if (!choose_bins(input, &binning))
        return SPARSEHIST_OK;
    size_t patterns = type_bits(type) <= 16 ? type_last_key(type) + 1 : 0;
    struct place *places = patterns ? malloc(patterns * sizeof *places) : NULL;
    for (size_t sample = 0; places && sample < patterns; sample++)
        places[sample] = place_of_sample(type, &binning, sample);
    binning.places = places;
    struct tiles *tiles = &curve->tiles;
    curve->form = CURVE_TILES;
    *tiles =
        (struct tiles){spec->grid.x, spec->grid.y, binning, .columns = columns_new(spec->grid.x)};
    tiles->cells = calloc(cell_offset(tiles, 0, tiles->y.tiles + 1), sizeof *tiles->cells);
    return tiles->cells && tiles->columns && (places || !patterns) ? SPARSEHIST_OK
                                                                   : FAIL_MEMORY(error);
}

/* Along one axis: the tile whose centre is the earlier or the later of a cell's two. */
static uint32_t tile_at_corner(struct tile_axis axis, uint32_t cell, bool is_later)
{
    uint32_t tile = is_later || cell == 0 ? cell : cell - 1;
    return tile < axis.tiles ? tile : axis.tiles - 1;
}

static void build_tile(struct channel_curve *curve, uint32_t column, uint32_t row,
                       const uint64_t *counts, double clip)
{
    const struct tiles *tiles = &curve->tiles;
    /* A tile's centre is the first corner of the cell after it, and a corner of up to 8 more. */
    float(*built)[CORNERS] = tiles->cells + cell_offset(tiles, column + 1, row + 1);
    clipped_cdf(counts, tiles->binning.bins, clip, built);
    for (uint32_t y = row; y <= row + 1; y++) {
        for (uint32_t x = column; x <= column + 1; x++) {
            float(*edges)[CORNERS] = tiles->cells + cell_offset(tiles, x, y);
            for (unsigned corner = edges == built; corner < CORNERS; corner++) {
                bool is_ours = tile_at_corner(tiles->x, x, corner % 2) == column &&
                               tile_at_corner(tiles->y, y, corner / 2) == row;
                for (size_t edge = 0, end = is_ours ? tiles->binning.bins + 2 : 0; edge < end;
                     edge++)
                    edges[edge][corner] = built[edge][0];
            }
        }
    }
}

static const struct tile_method method = {lay_out, NULL, build_tile};
const struct curve_kind clahe_curve = {build, prepare, .tiles = &method};
const struct curve_kind clipped_equalize_curve = {.build = build_one_tile};
