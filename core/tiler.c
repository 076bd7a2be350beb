#include "tiler.h"

#include "base/error.h"
#include "base/sized.h"
#include "color.h"
#include "curve.h"
#include "dispatch.h"
#include "like.h"
#include "percentile.h"
#include "recipe.h"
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
    sparsehist_context *context;
    sparsehist_context *own_context; /* if the caller gave none */
    struct key_recipe *recipes;
    uint64_t **bins; /* for each recipe: one of `counts`, or NULL */
    uint32_t recipe_count;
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
    if (is_opencv && (page->width | page->height) > INT32_MAX)
        return FAIL_UNSUITED(error, "OpenCV's images have fewer than 2^31 pixels a side");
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

static sparsehist_status reserve_counts(sparsehist_tiler *tiler, sparsehist_error *error)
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
    return SPARSEHIST_OK;
}

static sparsehist_status choose_keys(sparsehist_tiler *tiler, const sparsehist_curve_options *given,
                                     sparsehist_error *error)
{
    const sparsehist_curve *curve = tiler->curve;
    sparsehist_curve_options options;
    struct key_choice choice;
    sparsehist_status status = curve_options_read(given, &options, error);
    options.color = curve->color;
    if (!status)
        status = key_choice_for_curve(SPARSEHIST_OPERATION_CLAHE, &options, &curve->format, &choice,
                                      error);
    if (status)
        return status;
    uint32_t count = key_choice_series(&choice);
    tiler->recipes = calloc(count, sizeof *tiler->recipes);
    tiler->bins = calloc(count, sizeof *tiler->bins);
    if (!tiler->recipes || !tiler->bins)
        return FAIL_MEMORY(error);
    tiler->recipe_count = count;
    for (uint32_t i = 0; i < count; i++) {
        tiler->recipes[i] = recipe_for_series(&choice, &curve->format, i);
        if (tiles_of_series(&curve->mapping, &tiler->recipes[i]))
            tiler->bins[i] = tiler->counts[owner_of(curve, curve_of_series(&tiler->recipes[i]))];
    }
    return SPARSEHIST_OK;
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
        status = reserve_counts(made, error);
    if (!status)
        status = choose_keys(made, options, error);
    if (!status)
        status = context_or_default(&context, &made->own_context, error);
    made->context = context;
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
    free(tiler->recipes);
    free(tiler->bins);
    sparsehist_context_free(tiler->own_context);
    sparsehist_curve_free(tiler->curve);
    free(tiler);
}

static struct tile_job job_of(const sparsehist_tiler *tiler, const struct mapping *const *mappings,
                              uint64_t *const *bins)
{
    struct count_job count = {tiler->recipes, tiler->recipe_count,
                              tiler->context->options.algorithm};
    return (struct tile_job){count, tiler->shape.across, tiler->shape.down, mappings, bins};
}

struct placed_tiler {
    const sparsehist_tiler *tiler;
    uint64_t x;
    uint64_t y;
};

static sparsehist_status add_block(sparsehist_context *context, const struct block *block,
                                   void *data, sparsehist_error *error)
{
    const struct placed_tiler *placed = data;
    const struct mapping *mapping = &placed->tiler->curve->mapping;
    struct tile_job job = job_of(placed->tiler, &mapping, placed->tiler->bins);
    struct block moved = *block;
    moved.x += placed->x;
    moved.y += placed->y;
    return dispatch_tiles(context, &job, &moved, error);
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
    if (status)
        return status;
    struct walk walk = context_walk(tiler->context, &block, NULL, true);
    if (for_each_block(tiler->context, walk, add_block, &(struct placed_tiler){tiler, x, y},
                       &tiler->failure))
        return error_forward(error, &tiler->failure);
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

sparsehist_status tilers_add_pages(sparsehist_tiler *const *tilers, const struct block *block,
                                   sparsehist_error *error)
{
    size_t series = tilers[0]->recipe_count;
    const struct mapping *mappings[BLOCK_MAX_PAGES];
    uint64_t **bins = calloc(block->pages * series, sizeof *bins);
    if (!bins)
        return FAIL_MEMORY(error);
    for (size_t page = 0; page < block->pages; page++) {
        mappings[page] = &tilers[page]->curve->mapping;
        memcpy(bins + page * series, tilers[page]->bins, series * sizeof *bins);
    }
    struct tile_job job = job_of(tilers[0], mappings, bins);
    sparsehist_status status = dispatch_tiles(tilers[0]->context, &job, block, error);
    free(bins);
    return status;
}

uint64_t tiler_bins(const sparsehist_view *page, const sparsehist_clahe_options *clahe,
                    const sparsehist_curve_options *options)
{
    sparsehist_tiler tiler;
    if (read_options(&tiler, page, clahe, options_name_a_peer(options), NULL))
        return 0;
    return (tiler.shape.across.tiles + 1ULL) * (tiler.shape.down.tiles + 1ULL) * tiler.shape.bins;
}
