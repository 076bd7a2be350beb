#include "curve.h"

#include "base/error.h"
#include "base/labels.h"
#include "color.h"
#include "conform.h"
#include "lookup.h"

#include <stdatomic.h>
#include <stdlib.h>

struct builder {
    struct curve_kind kind;
    const sparsehist_histogram *histogram;
    struct coloring coloring;
    sparsehist_curve *curve;
};

static sparsehist_color color_implied_by(const sparsehist_histogram *histogram)
{
    if (histogram->color != SPARSEHIST_COLOR_AUTO || histogram_is_loose(histogram))
        return histogram->color;
    if (histogram->key == SPARSEHIST_KEY_VALUE)
        return SPARSEHIST_COLOR_VALUE;
    return histogram->key == SPARSEHIST_KEY_LUMA ? SPARSEHIST_COLOR_LUMA
                                                 : SPARSEHIST_COLOR_CHANNELS;
}

static sparsehist_status check_histogram(const sparsehist_histogram *histogram,
                                         const struct format *format, sparsehist_color color,
                                         sparsehist_error *error)
{
    if (histogram->format.type != format->type)
        return FAIL_MISMATCH(error, "the histogram is of %s samples but the image is of %s",
                             sparsehist_type_name(histogram->format.type),
                             sparsehist_type_name(format->type));
    if (histogram_is_inverted(histogram) != format->is_inverted)
        return FAIL_MISMATCH(error, "only one of the image and the histogram " INVERTED);
    bool suits = format_is_grey(format) ? histogram->key != SPARSEHIST_KEY_COLOR
                                        : histogram->key == color_key(color);
    if (!suits)
        return FAIL_MISMATCH(error, "colour mode %s needs a histogram of the key %s, not %s",
                             color_name(color), key_name(color_key(color)),
                             key_name(histogram->key));
    if (histogram->key == SPARSEHIST_KEY_CHANNELS &&
        histogram->format.channels != format->channels &&
        histogram_color_channels(histogram) != format->color_channels)
        return FAIL_MISMATCH(error, "the histogram is of %u colour channels but the image has %u",
                             histogram_color_channels(histogram), format->color_channels);
    return SPARSEHIST_OK;
}

static bool saw_nan(const sparsehist_histogram *histogram, const struct format *format)
{
    for (uint32_t i = 0; i < histogram->series_count; i++) {
        const struct series *series = &histogram->series[i];
        if (series->tally.saw_nan && series->shown.channel < format->color_channels)
            return true;
    }
    return format->has_nan;
}

static struct nodata output_nodata(const struct format *format, sparsehist_type output,
                                   bool has_nan)
{
    struct nodata same = nodata_in_type(format->type, format->nodata, output);
    if (same.present)
        return same;
    if (!type_is_float(output))
        return (struct nodata){format->nodata.present || has_nan, 0};
    uint64_t lowest = type_sign_bit(output) | (float_infinity(output) - 1);
    return (struct nodata){format->nodata.present, key_of_sample(output, lowest)};
}

/* One level towards the middle of the range; for a float, at least 2^-23. */
static uint64_t sample_beside(sparsehist_type type, uint64_t key)
{
    if (!type_is_float(type))
        return sample_of_key(type, key < type_sign_bit(type) ? key + 1 : key - 1);
    double value = double_of_sample(type, sample_of_key(type, key));
    double step = value < 0.5 ? 0x1p-23 : -0x1p-23;
    uint64_t moved = key_of_sample(type, sample_of_double(type, value + step));
    if (moved == key)
        moved = step > 0 ? key + 1 : key - 1;
    return sample_of_key(type, moved);
}

/* A mapping that keeps every sample, until it is given curves. */
static void start_mapping(const struct builder *builder)
{
    static atomic_uint_fast64_t latest_serial;
    sparsehist_curve *curve = builder->curve;
    const struct format *format = &curve->format;
    sparsehist_type output = builder->coloring.output;
    struct nodata nodata = output_nodata(format, output, saw_nan(builder->histogram, format));
    curve->mapping = (struct mapping){
        .serial = atomic_fetch_add(&latest_serial, 1) + 1,
        .mode = MAP_EACH,
        .input = format->type,
        .output = output,
        .white = format->white,
        .rescales = output != format->type || format->white != type_last_key(format->type),
        .channels = format->channels,
        .color_channels = format->color_channels,
        .skips_transparent = format->skips_transparent,
        .rgb = {format->rgb[0], format->rgb[1], format->rgb[2]},
        .nodata = format->nodata,
        .output_nodata = nodata,
        .beside_nodata = sample_beside(output, nodata.key),
        .luma_range = 1,
        .curves = curve->channels,
        .curve_count = format->color_channels,
    };
}

/* Draws the curve of the first of `channels`, or of channel 0 if there are none. */
static sparsehist_status shape_channel(const struct builder *builder, const struct tally *tally,
                                       struct selection channels, sparsehist_error *error)
{
    struct drawing drawing = {&builder->curve->mapping, tally, channels, builder->kind.parameters,
                              &builder->curve->format};
    return builder->kind.draw(&drawing, &builder->curve->channels[selection_channel(channels, 0)],
                              error);
}

static sparsehist_status shape_from_light(const struct builder *builder, const struct tally *light,
                                          sparsehist_error *error)
{
    if (light->distinct < 2)
        return SPARSEHIST_OK;
    struct mapping *mapping = &builder->curve->mapping;
    mapping->mode = builder->coloring.color == SPARSEHIST_COLOR_LUMA ? MAP_LUMA : MAP_VALUE;
    mapping->curve_count = 1;
    if (type_is_float(mapping->input)) {
        double largest = number_of_key(mapping->input, light->keys[light->distinct - 1]).as.f;
        mapping->luma_range = largest > 1 ? largest : 1;
    }
    return shape_channel(builder, light, (struct selection){0}, error);
}

/* Copies float keys, clamped to [0, largest finite] as their pixels will be. */
static void clamp_to_light(sparsehist_type type, const struct tally *tally, struct tally *light)
{
    for (uint64_t row = 0; row < tally->distinct; row++) {
        uint64_t sample = float_clamp_to_light(type, sample_of_key(type, tally->keys[row]));
        tally_append_or_add(light, key_of_sample(type, sample), tally->counts[row]);
    }
    light->total = tally->total;
}

static sparsehist_status shape_by_brightness(const struct builder *builder, sparsehist_error *error)
{
    sparsehist_type type = builder->histogram->format.type;
    const struct tally *tally = &builder->histogram->series[0].tally;
    if (!type_is_float(type) || tally->distinct == 0)
        return shape_from_light(builder, tally, error);

    uint64_t zero = key_of_sample(type, 0);
    uint64_t last = tally->keys[tally->distinct - 1];
    if (tally->keys[0] >= zero && last < key_of_sample(type, float_infinity(type)))
        return shape_from_light(builder, tally, error);
    if (last <= zero)
        return FAIL(error, SPARSEHIST_ERROR_NEGATIVE,
                    "colour mode %s needs positive samples, and the image has none",
                    color_name(builder->coloring.color));
    struct tally light = {0};
    sparsehist_status status =
        tally_reserve(&light, tally->distinct) ? SPARSEHIST_OK : FAIL_MEMORY(error);
    if (!status) {
        clamp_to_light(type, tally, &light);
        status = shape_from_light(builder, &light, error);
    }
    tally_free(&light);
    return status;
}

/* Gives each chosen channel its own curve, or adds its tally to `pool` if there is one. */
static sparsehist_status visit_channels(const struct builder *builder, struct tally *pool,
                                        sparsehist_error *error)
{
    struct selection chosen = builder->coloring.channels;
    sparsehist_status status = SPARSEHIST_OK;
    for (uint32_t i = 0; !status && i < chosen.count; i++) {
        uint32_t channel = selection_channel(chosen, i);
        const struct series *series =
            histogram_find_color(builder->histogram, &builder->curve->format, channel);
        if (!series)
            return FAIL_MISMATCH(error, "the histogram has no channel %u", channel);
        status =
            pool ? tally_add(pool, &series->tally, error)
                 : shape_channel(builder, &series->tally, (struct selection){&channel, 1}, error);
    }
    return status;
}

static sparsehist_status shape_linked(const struct builder *builder, sparsehist_error *error)
{
    struct selection chosen = builder->coloring.channels;
    struct channel_curve *channels = builder->curve->channels;
    uint32_t first = selection_channel(chosen, 0);
    struct tally pool = {0};
    sparsehist_status status = visit_channels(builder, &pool, error);
    if (!status)
        status = shape_channel(builder, &pool, chosen, error);
    for (uint32_t i = 1; i < chosen.count; i++)
        channels[selection_channel(chosen, i)] = channels[first];
    tally_free(&pool);
    return status;
}

static sparsehist_status shape_all(const struct builder *builder, sparsehist_error *error)
{
    if (builder->coloring.by_brightness)
        return shape_by_brightness(builder, error);
    if (builder->coloring.color == SPARSEHIST_COLOR_LINKED && builder->coloring.channels.count > 1)
        return shape_linked(builder, error);
    return visit_channels(builder, NULL, error);
}

static sparsehist_status build(struct builder *builder, const struct format *format,
                               sparsehist_curve **curve, sparsehist_error *error)
{
    sparsehist_color color = builder->coloring.color;
    sparsehist_status status = check_histogram(builder->histogram, format, color, error);
    if (status)
        return status;
    if (builder->kind.needs_channels && builder->coloring.by_brightness)
        return FAIL_UNSUITED(error, "this curve needs colour mode channels or linked, not %s",
                             color_name(color));
    builder->curve =
        calloc(1, sizeof(sparsehist_curve) + format->color_channels * sizeof(struct channel_curve));
    if (!builder->curve)
        return FAIL_MEMORY(error);
    builder->curve->format = *format;
    builder->curve->color = color;
    start_mapping(builder);
    status = shape_all(builder, error);
    if (status)
        sparsehist_curve_free(builder->curve);
    else
        *curve = builder->curve;
    return status;
}

/* A lone series from CSV is of the one channel that is to change, or else of brightness. */
static sparsehist_status conform(struct builder *builder, const struct format *format,
                                 sparsehist_histogram **own, sparsehist_error *error)
{
    const struct coloring *coloring = &builder->coloring;
    if (histogram_is_loose(builder->histogram) && !coloring->by_brightness &&
        coloring->channels.count > 1)
        return FAIL_MISMATCH(error,
                             "colour mode %s needs a histogram of the key channels, with "
                             "one for each channel",
                             color_name(coloring->color));
    sparsehist_key key =
        coloring->by_brightness ? color_key(coloring->color) : SPARSEHIST_KEY_CHANNELS;
    return conform_to_format(&builder->histogram, format_as_view(format), key,
                             selection_channel(coloring->channels, 0), own, error);
}

sparsehist_status curve_new(struct curve_kind kind, const sparsehist_histogram *histogram,
                            const sparsehist_view *format, const sparsehist_curve_options *options,
                            sparsehist_curve **curve, sparsehist_error *error)
{
    if (curve)
        *curve = NULL;
    if (!histogram || !curve)
        return FAIL_ARGUMENT(error, "the histogram or the place for the curve is NULL");
    struct builder builder = {.kind = kind, .histogram = histogram};
    struct format checked;
    sparsehist_color implied = kind.needs_channels && histogram_is_loose(histogram)
                                   ? SPARSEHIST_COLOR_CHANNELS
                                   : color_implied_by(histogram);
    sparsehist_status status = format_read(format, &checked, error);
    if (!status)
        status = coloring_read(options, &checked, implied, &builder.coloring, error);
    if (status)
        return status;
    if (builder.coloring.like != kind.like)
        return FAIL_UNSUITED(error, "%s has no such operation", like_name(builder.coloring.like));
    if (kind.output && !(options && options->output_type))
        builder.coloring.output = kind.output;

    sparsehist_histogram *own = NULL;
    status = conform(&builder, &checked, &own, error);
    if (!status)
        status = build(&builder, &checked, curve, error);
    sparsehist_histogram_free(own);
    return status;
}

sparsehist_status curve_expect_view(const sparsehist_curve *curve, const struct view *view,
                                    uint64_t x, uint64_t y, sparsehist_error *error)
{
    bool is_within = x <= curve->page_width && view->extents[0] <= curve->page_width - x &&
                     y <= curve->page_height && view->extents[1] <= curve->page_height - y &&
                     view->extents[2] == 1;
    if (curve->page_width && view->pixels && !is_within)
        return FAIL_MISMATCH(error,
                             "the view reaches beyond the page that the tiles were made for");
    return format_expect(&curve->format, &view->format, error);
}

void sparsehist_curve_free(sparsehist_curve *curve)
{
    for (uint32_t i = 0; curve && i < curve->mapping.curve_count; i++) {
        if (curve->channels[i].form == CURVE_KEEP)
            continue;
        lookup_free(&curve->channels[i]);
        if (curve->color == SPARSEHIST_COLOR_LINKED)
            break; /* the others share its arrays */
    }
    free(curve);
}

sparsehist_color sparsehist_curve_color(const sparsehist_curve *curve)
{
    return curve ? curve->color : SPARSEHIST_COLOR_AUTO;
}

sparsehist_type sparsehist_curve_type(const sparsehist_curve *curve)
{
    return curve ? curve->mapping.output : 0;
}

sparsehist_number sparsehist_curve_nodata(const sparsehist_curve *curve)
{
    if (!curve || !curve->mapping.output_nodata.present)
        return (sparsehist_number){.kind = SPARSEHIST_NUMBER_NONE};
    return number_of_key(curve->mapping.output, curve->mapping.output_nodata.key);
}
