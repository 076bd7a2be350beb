/* Each tile's part of a block is counted exactly, as any view is, and its keys are then put in
 * bins. So every type, colour mode and kind of invalid sample needs no code here. */
#include "curve.h"
#include "error.h"
#include "like.h"
#include "operation.h"
#include "percentile.h"
#include "sized.h"
#include "tiles.h"
#include "view.h"

#include <stdlib.h>

#define DEFAULT_CLIP 2
#define DEFAULT_TILES 8
#define DEFAULT_BINS 256
#define MOST_BINS 65536
#define DEFAULT_LOW_PERCENT 0.01
#define DEFAULT_HIGH_PERCENT 99.99

/* Of 16 bytes each, for one channel. */
#define MOST_CELL_ROWS ((uint64_t)1 << 26)

struct sparsehist_tiler {
    struct tiles shape; /* with the bins that were asked for */
    sparsehist_range range;
    double clip;
    sparsehist_curve *curve; /* NULL once it is handed over */
    sparsehist_counter *counter;
    /* For each of the curve's channels that owns tiles: by row, column and bin. */
    uint64_t **counts;
    uint32_t channel_count;
    sparsehist_error failure;
};

static struct tile_axis axis_of(uint64_t size, uint32_t tiles, bool is_padded)
{
    size = size ? size : 1;
    tiles = tiles ? tiles : DEFAULT_TILES;
    return (struct tile_axis){.size = size,
                              .tiles = tiles < size || is_padded ? tiles : (uint32_t)size};
}

static sparsehist_status read_options(sparsehist_tiler *tiler, const sparsehist_view *page,
                                      const sparsehist_clahe_options *given, bool is_opencv,
                                      sparsehist_error *error)
{
    sparsehist_clahe_options options;
    struct format format;
    sparsehist_status status = format_read(page, &format, error);
    if (!status)
        status = SIZED_READ(sparsehist_clahe_options, range, given, &options, error);
    if (!status)
        status = range_read(options.range, DEFAULT_LOW_PERCENT, DEFAULT_HIGH_PERCENT, &tiler->range,
                            error);
    if (status)
        return status;
    tiler->clip = options.clip == 0 ? DEFAULT_CLIP : options.clip;
    if (!(is_opencv ? tiler->clip > 0 : tiler->clip >= 1))
        return FAIL_ARGUMENT(error, "the clip limit must be %s",
                             is_opencv ? "above 0" : "1 or more");
    if (is_opencv && (options.bins || (options.range && options.range->kind)))
        return FAIL_ARGUMENT(error, "OpenCV has a bin for each value, and no range");
    if (options.bins > MOST_BINS || (page->width | page->height) >> 60)
        return FAIL_ARGUMENT(error, "there can be at most %d bins and 2^60 pixels a side",
                             MOST_BINS);
    tiler->shape = (struct tiles){axis_of(page->width, options.columns, is_opencv),
                                  axis_of(page->height, options.rows, is_opencv),
                                  .bins = options.bins ? options.bins : DEFAULT_BINS};
    if (is_opencv)
        opencv_shape_tiles(&tiler->shape, format.type);
    uint128 cells =
        ((uint128)tiler->shape.across.tiles + 1) * ((uint128)tiler->shape.down.tiles + 1);
    if (cells * (tiler->shape.bins + 2) > MOST_CELL_ROWS)
        return FAIL_UNSUITED(error, "so many tiles and bins would take over 1 GiB a channel");
    return SPARSEHIST_OK;
}

static uint32_t distinct_in_range(sparsehist_type type, const struct tally *tally,
                                  const struct ramp *range, uint32_t most)
{
    uint32_t distinct = 0;
    for (uint64_t row = 0; row < tally->distinct && distinct < most; row++) {
        double value = value_of_sample(type, sample_of_key(type, tally->keys[row]));
        distinct += range->has_keys
                        ? tally->keys[row] >= range->low_key && tally->keys[row] <= range->high_key
                        : value >= range->low && value <= range->high;
    }
    return distinct;
}

static sparsehist_status draw_empty_tiles(const struct drawing *drawing,
                                          struct channel_curve *curve, sparsehist_error *error)
{
    const sparsehist_tiler *tiler = drawing->parameters;
    const struct mapping *mapping = drawing->mapping;
    struct tiles shape = tiler->shape;
    bool is_opencv = tiles_are_padded(&shape);
    if (!is_opencv && !range_in_tally(&tiler->range, mapping->input, mapping->white, drawing->tally,
                                      &shape.range))
        return SPARSEHIST_OK;
    if (!is_opencv && tiler->range.kind == SPARSEHIST_RANGE_PERCENTILES)
        shape.bins = distinct_in_range(mapping->input, drawing->tally, &shape.range, shape.bins);
    *curve = (struct channel_curve){.form = CURVE_TILES, .tiles = tiles_new(shape, mapping->input)};
    return curve->tiles ? SPARSEHIST_OK : FAIL_MEMORY(error);
}

/* Linked channels share the tiles, and the counts, of the first. */
static uint32_t owner_of(const sparsehist_curve *curve, uint32_t channel)
{
    uint32_t first = 0;
    while (curve->color == SPARSEHIST_COLOR_LINKED &&
           curve->channels[first].tiles != curve->channels[channel].tiles)
        first++;
    return curve->color == SPARSEHIST_COLOR_LINKED ? first : channel;
}

static sparsehist_status start_counting(sparsehist_tiler *tiler, sparsehist_context *context,
                                        const sparsehist_view *page,
                                        const sparsehist_curve_options *given,
                                        sparsehist_error *error)
{
    const sparsehist_curve *curve = tiler->curve;
    tiler->counts = calloc(curve->mapping.curve_count, sizeof *tiler->counts);
    if (!tiler->counts)
        return FAIL_MEMORY(error);
    tiler->channel_count = curve->mapping.curve_count;
    size_t tile_count = (size_t)tiler->shape.across.tiles * tiler->shape.down.tiles;
    for (uint32_t channel = 0; channel < tiler->channel_count; channel++) {
        const struct tiles *tiles = curve->channels[channel].tiles;
        if (!tiles || owner_of(curve, channel) != channel)
            continue;
        tiler->counts[channel] = calloc(tile_count * tiles->bins, sizeof(uint64_t));
        if (!tiler->counts[channel])
            return FAIL_MEMORY(error);
    }
    sparsehist_curve_options options;
    sparsehist_status status =
        SIZED_READ(sparsehist_curve_options, reserved, given, &options, error);
    options.size = sizeof options;
    options.color = curve->color;
    return status
               ? status
               : sparsehist_counter_new_for_curve(context, page, &options, &tiler->counter, error);
}

sparsehist_status sparsehist_tiler_new(sparsehist_context *context,
                                       const sparsehist_histogram *histogram,
                                       const sparsehist_view *page,
                                       const sparsehist_clahe_options *clahe,
                                       const sparsehist_curve_options *options,
                                       sparsehist_tiler **tiler, sparsehist_error *error)
{
    if (!tiler)
        return FAIL_ARGUMENT(error, "the place for the tiler is NULL");
    *tiler = NULL;
    sparsehist_tiler *made = calloc(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    bool is_like = options_name_a_peer(options);
    struct curve_kind kind = {draw_empty_tiles, made, .like = is_like ? SPARSEHIST_LIKE_OPENCV : 0};
    sparsehist_status status =
        is_like ? like_check_clahe(histogram, page, options, error) : SPARSEHIST_OK;
    if (!status)
        status = read_options(made, page, clahe, is_like, error);
    if (!status)
        status = curve_new(kind, histogram, page, options, &made->curve, error);
    if (!status)
        status = start_counting(made, context, page, options, error);
    if (status) {
        sparsehist_tiler_free(made);
        return status;
    }
    made->curve->page_width = made->shape.across.size;
    made->curve->page_height = made->shape.down.size;
    *tiler = made;
    return SPARSEHIST_OK;
}

void sparsehist_tiler_free(sparsehist_tiler *tiler)
{
    if (!tiler)
        return;
    for (uint32_t channel = 0; channel < tiler->channel_count; channel++)
        free(tiler->counts[channel]);
    free(tiler->counts);
    sparsehist_counter_free(tiler->counter);
    sparsehist_curve_free(tiler->curve);
    free(tiler);
}

static void add_to_bins(sparsehist_tiler *tiler, const struct series *series, size_t tile)
{
    const sparsehist_curve *curve = tiler->curve;
    sparsehist_type type = curve->mapping.input;
    const struct tiles *tiles = curve->channels[series->shown.channel].tiles;
    if (!tiles)
        return;
    uint64_t *counts = tiler->counts[owner_of(curve, series->shown.channel)] + tile * tiles->bins;
    for (uint64_t row = 0; row < series->tally.distinct; row++) {
        uint64_t sample = sample_of_key(type, series->tally.keys[row]);
        sample = curve->mapping.mode == MAP_EACH ? sample : light_of_channel(type, sample);
        counts[tiles_bin(tiles, type, sample)] += series->tally.counts[row];
    }
}

static sparsehist_status count_in_tile(sparsehist_tiler *tiler, const sparsehist_view *part,
                                       size_t tile)
{
    sparsehist_histogram *histogram = NULL;
    sparsehist_status status = sparsehist_counter_add(tiler->counter, part, &tiler->failure);
    if (!status)
        status = sparsehist_counter_finish(tiler->counter, &histogram, &tiler->failure);
    for (uint32_t i = 0; !status && i < histogram->series_count; i++)
        add_to_bins(tiler, &histogram->series[i], tile);
    sparsehist_histogram_free(histogram);
    return status;
}

/* The part of a piece in a block that starts at `origin` and has `extent` pixels, measured from the
 * block's start. False if there is none. */
static bool piece_in_block(struct piece *piece, uint64_t origin, uint64_t extent)
{
    if (piece->start == piece->end || piece->end <= origin || piece->start >= origin + extent)
        return false;
    piece->start = piece->start > origin ? piece->start - origin : 0;
    piece->end = piece->end - origin < extent ? piece->end - origin : extent;
    return true;
}

static sparsehist_status check_tiler(const sparsehist_tiler *tiler, sparsehist_error *error)
{
    if (!tiler || !tiler->curve)
        return FAIL_ARGUMENT(error, "the tiler is NULL or finished");
    return tiler->failure.status ? error_forward(error, &tiler->failure) : SPARSEHIST_OK;
}

sparsehist_status sparsehist_tiler_add(sparsehist_tiler *tiler, const sparsehist_view *view,
                                       uint64_t x, uint64_t y, sparsehist_error *error)
{
    struct view block;
    sparsehist_status status = check_tiler(tiler, error);
    if (!status)
        status = view_read(view, &block, error);
    if (!status)
        status = curve_expect_view(tiler->curve, &block, x, y, error);
    if (status || block.pixels == 0)
        return status;
    const struct tiles *shape = &tiler->shape;
    for (uint64_t row = 0; row < axis_pieces(shape->down); row++) {
        struct piece down = axis_piece(shape->down, row);
        if (!piece_in_block(&down, y, block.extents[1]))
            continue;
        for (uint64_t column = 0; column < axis_pieces(shape->across); column++) {
            struct piece across = axis_piece(shape->across, column);
            if (!piece_in_block(&across, x, block.extents[0]))
                continue;
            sparsehist_view part =
                view_part(view, &block, (uint64_t[AXES]){across.start, down.start, 0},
                          across.end - across.start, down.end - down.start);
            size_t tile = (size_t)down.tile * shape->across.tiles + across.tile;
            if (count_in_tile(tiler, &part, tile))
                return error_forward(error, &tiler->failure);
        }
    }
    return SPARSEHIST_OK;
}

static bool have_same_bins(const struct tiles *a, const struct tiles *b)
{
    return a->across.tiles == b->across.tiles && a->down.tiles == b->down.tiles &&
           a->bins == b->bins && a->range.low == b->range.low && a->range.high == b->range.high &&
           a->range.low_key == b->range.low_key && a->range.high_key == b->range.high_key &&
           a->across.padded_tile == b->across.padded_tile &&
           a->down.padded_tile == b->down.padded_tile;
}

static bool count_alike(const sparsehist_tiler *a, const sparsehist_tiler *b)
{
    bool are_alike = a->channel_count == b->channel_count && a->curve->color == b->curve->color &&
                     a->curve->mapping.input == b->curve->mapping.input;
    for (uint32_t i = 0; are_alike && i < a->channel_count; i++)
        are_alike = a->counts[i] && b->counts[i]
                        ? have_same_bins(a->curve->channels[i].tiles, b->curve->channels[i].tiles)
                        : a->counts[i] == b->counts[i];
    return are_alike;
}

sparsehist_status sparsehist_tiler_merge(sparsehist_tiler *tiler, const sparsehist_tiler *other,
                                         sparsehist_error *error)
{
    sparsehist_status status = check_tiler(tiler, error);
    if (!status)
        status = check_tiler(other, error);
    if (status)
        return status;
    if (!count_alike(tiler, other))
        return FAIL_MISMATCH(error, "the tilers differ in type, colour mode, tiles, bins or range");
    size_t tile_count = (size_t)tiler->shape.across.tiles * tiler->shape.down.tiles;
    for (uint32_t channel = 0; channel < tiler->channel_count; channel++) {
        uint64_t *counts = tiler->counts[channel];
        size_t size = counts ? tile_count * tiler->curve->channels[channel].tiles->bins : 0;
        for (size_t i = 0; i < size; i++) {
            if (__builtin_add_overflow(counts[i], other->counts[channel][i], &counts[i])) {
                error_describe(&tiler->failure, SPARSEHIST_ERROR_OVERFLOW,
                               "a count would pass 2^64 - 1");
                return error_forward(error, &tiler->failure);
            }
        }
    }
    return SPARSEHIST_OK;
}

sparsehist_status sparsehist_tiler_finish(sparsehist_tiler *tiler, sparsehist_curve **curve,
                                          sparsehist_error *error)
{
    if (!curve)
        return FAIL_ARGUMENT(error, "the place for the curve is NULL");
    *curve = NULL;
    sparsehist_status status = check_tiler(tiler, error);
    if (status)
        return status;
    for (uint32_t channel = 0; channel < tiler->channel_count; channel++) {
        const uint64_t *counts = tiler->counts[channel];
        struct tiles *tiles = tiler->curve->channels[channel].tiles;
        for (uint32_t row = 0; counts && row < tiles->down.tiles; row++) {
            for (uint32_t column = 0; column < tiles->across.tiles; column++, counts += tiles->bins)
                tiles_draw(tiles, column, row, counts, tiler->clip);
        }
    }
    *curve = tiler->curve;
    tiler->curve = NULL;
    return SPARSEHIST_OK;
}

static sparsehist_status draw(const struct operation *operation,
                              const sparsehist_histogram *histogram, const sparsehist_view *image,
                              sparsehist_curve **curve)
{
    sparsehist_error *error = operation->error;
    sparsehist_tiler *tiler;
    sparsehist_status status =
        sparsehist_tiler_new(operation->context, histogram, image, operation->parameters,
                             &operation->options, &tiler, error);
    if (!status)
        status = sparsehist_tiler_add(tiler, image, 0, 0, error);
    if (!status)
        status = sparsehist_tiler_finish(tiler, curve, error);
    sparsehist_tiler_free(tiler);
    return status;
}

sparsehist_status sparsehist_clahe(sparsehist_context *context, const sparsehist_view *source,
                                   const sparsehist_view *destination,
                                   const sparsehist_clahe_options *clahe,
                                   const sparsehist_curve_options *options, sparsehist_error *error)
{
    struct operation operation = {
        draw,          clahe, SPARSEHIST_COLOR_AUTO, .draws_each_page = true, .context = context,
        .error = error};
    return operation_run(operation, source, destination, options);
}
