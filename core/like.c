#include "like.h"

#include "base/error.h"
#include "base/labels.h"
#include "base/number.h"
#include "base/sized.h"
#include "color.h"
#include "curve.h"
#include "lookup.h"

#include <math.h>

bool options_name_a_peer(const sparsehist_curve_options *options)
{
    sparsehist_curve_options given;
    return !SIZED_READ(sparsehist_curve_options, reserved, options, &given, NULL) &&
           given.like != SPARSEHIST_LIKE_NONE && given.like <= SPARSEHIST_LIKE_SKIMAGE;
}

/* What a peer's operation takes and gives. */
struct manner {
    bool takes_type;
    const char *types; /* that it takes */
    sparsehist_color color;
    sparsehist_type output; /* 0 if any will do */
};

static sparsehist_status expect_all_counted(const sparsehist_histogram *histogram, const char *peer,
                                            const char *whose, sparsehist_error *error)
{
    for (uint32_t i = 0; histogram && i < histogram->series_count; i++) {
        if (histogram->series[i].shown.skipped > 0)
            return FAIL_UNSUITED(error, "%s counts every pixel, but the %s has NaN or a mask", peer,
                                 whose);
    }
    return SPARSEHIST_OK;
}

static sparsehist_status check(struct manner manner, const sparsehist_histogram *histogram,
                               const struct format *format, const sparsehist_curve_options *options,
                               sparsehist_error *error)
{
    const char *peer = like_name(options->like);
    if (!manner.takes_type)
        return FAIL_UNSUITED(error, "to be like %s the samples must be %s, not %s", peer,
                             manner.types, sparsehist_type_name(format->type));
    if (format->nodata.present || format->skips_transparent)
        return FAIL_UNSUITED(error, "%s counts every pixel, even nodata and transparent ones",
                             peer);
    if (options->like == SPARSEHIST_LIKE_SKIMAGE && format->color_channels < format->channels)
        return FAIL_UNSUITED(error, "%s takes alpha for a channel like any other", peer);
    if (options->color && options->color != manner.color)
        return FAIL_UNSUITED(error, "%s works in colour mode %s", peer, color_name(manner.color));
    if (options->output_type && manner.output && options->output_type != manner.output)
        return FAIL_UNSUITED(error, "%s gives %s here, not %s", peer,
                             sparsehist_type_name(manner.output),
                             sparsehist_type_name(options->output_type));
    return expect_all_counted(histogram, peer, "image", error);
}

/* ---- equalize ---- */

/* rne(f32(C(v) - C(min)) * (255f / f32(N - C(min)))) */
static void opencv_steps(const struct tally *tally, struct steps *steps)
{
    float scale = 255.0F / (float)(tally->total - tally->counts[0]);
    uint64_t seen = 0;
    for (uint64_t row = 0; row < tally->distinct; row++) {
        seen += tally->counts[row];
        steps_add(steps, tally->keys[row],
                  round_like_opencv((float)(seen - tally->counts[0]) * scale, 255));
    }
}

static uint64_t pillow_step(const struct tally *tally)
{
    return (tally->total - tally->counts[tally->distinct - 1]) / 255;
}

/* min(255, (C(v - 1) + s // 2) // s) */
static void pillow_steps(const struct tally *tally, struct steps *steps)
{
    uint64_t step = pillow_step(tally);
    uint128 seen = step / 2;
    for (uint64_t row = 0; row < tally->distinct; seen += tally->counts[row++])
        steps_add(steps, tally->keys[row], seen / step < 255 ? (uint64_t)(seen / step) : 255);
}

/* C(v) / N */
static void skimage_steps(const struct tally *tally, sparsehist_type output, struct steps *steps)
{
    uint64_t seen = 0;
    for (uint64_t row = 0; row < tally->distinct; row++) {
        seen += tally->counts[row];
        steps_add(steps, tally->keys[row], level_of_ratio(output, seen, tally->total));
    }
}

static sparsehist_status draw_equalize(const struct drawing *drawing, struct channel_curve *curve,
                                       sparsehist_error *error)
{
    sparsehist_like like = *(const sparsehist_like *)drawing->parameters;
    const struct tally *tally = drawing->tally;
    if (tally->distinct < (like == SPARSEHIST_LIKE_SKIMAGE ? 1 : 2) ||
        (like == SPARSEHIST_LIKE_PILLOW && pillow_step(tally) == 0))
        return SPARSEHIST_OK;
    struct steps steps;
    sparsehist_status status = lookup_start(&steps, drawing->mapping, tally->distinct, error);
    if (status)
        return status;
    if (like == SPARSEHIST_LIKE_OPENCV)
        opencv_steps(tally, &steps);
    else if (like == SPARSEHIST_LIKE_PILLOW)
        pillow_steps(tally, &steps);
    else
        skimage_steps(tally, drawing->mapping->output, &steps);
    return lookup_build(curve, drawing->mapping, steps, error);
}

sparsehist_status like_equalize(const sparsehist_histogram *histogram,
                                const sparsehist_view *format,
                                const sparsehist_curve_options *options, sparsehist_curve **curve,
                                sparsehist_error *error)
{
    if (curve)
        *curve = NULL;
    struct format checked;
    sparsehist_status status = format_read(format, &checked, error);
    if (status)
        return status;
    struct manner manner = {checked.type == SPARSEHIST_U8, "u8", SPARSEHIST_COLOR_CHANNELS,
                            SPARSEHIST_U8};
    if (options->like == SPARSEHIST_LIKE_SKIMAGE)
        manner =
            (struct manner){!type_is_float(checked.type), "integers", SPARSEHIST_COLOR_LINKED, 0};
    status = check(manner, histogram, &checked, options, error);
    sparsehist_curve_options own = *options;
    own.size = sizeof own;
    own.color = manner.color;
    struct curve_kind kind = {draw_equalize, &own.like,
                              manner.output ? manner.output : SPARSEHIST_F64, .like = own.like};
    return status ? status : curve_new(kind, histogram, format, &own, curve, error);
}

/* ---- match ---- */

/* A point of the reference's values over their cumulative shares. */
struct knot {
    uint64_t row;
    uint64_t seen;
    double share;
    double value;
};

static struct knot knot_at(const struct series *wanted, uint64_t row, uint64_t seen_before)
{
    const struct tally *tally = &wanted->tally;
    uint64_t seen = seen_before + tally->counts[row];
    return (struct knot){
        row, seen, (double)seen / (double)tally->total,
        value_of_sample(wanted->type, sample_of_key(wanted->type, tally->keys[row]))};
}

/* As numpy.interp, for shares that ascend from call to call. */
static double interpolate(const struct series *wanted, struct knot *left, double share)
{
    struct knot right = *left;
    while (right.share <= share && right.row + 1 < wanted->tally.distinct) {
        *left = right;
        right = knot_at(wanted, right.row + 1, right.seen);
    }
    if (right.share <= share)
        return right.value;
    if (share <= left->share)
        return left->value;
    double slope = (right.value - left->value) / (right.share - left->share);
    double value = slope * (share - left->share) + left->value;
    return isnan(value) ? slope * (share - right.share) + right.value : value;
}

/* With several channels the result passes through an array of the input's type. */
static bool store_matched(const struct mapping *mapping, double value, uint64_t *level)
{
    sparsehist_type through = mapping->channels > 1 ? mapping->input : mapping->output;
    sparsehist_number number = {SPARSEHIST_NUMBER_FLOAT,
                                .as.f = type_is_float(through) ? value : trunc(value)};
    struct nodata stored = nodata_of_number(through, number);
    *level = sample_of_key(through, stored.key);
    if (stored.present && through != mapping->output)
        *level = sample_of_double(mapping->output, double_of_sample(through, *level));
    return stored.present;
}

static sparsehist_status draw_match(const struct drawing *drawing, struct channel_curve *curve,
                                    sparsehist_error *error)
{
    const struct tally *tally = drawing->tally;
    uint32_t channel = selection_channel(drawing->channels, 0);
    const struct series *wanted = histogram_find_channel(drawing->parameters, channel);
    if (!wanted || wanted->tally.total == 0)
        return FAIL_MISMATCH(error, "the reference has no samples in channel %u", channel);
    if (type_is_unsigned(drawing->mapping->input) && knot_at(wanted, 0, 0).value < 0)
        return FAIL_UNSUITED(error, "scikit-image cannot match unsigned samples to negative ones");
    if (tally->distinct == 0)
        return SPARSEHIST_OK;
    struct steps steps;
    sparsehist_status status = lookup_start(&steps, drawing->mapping, tally->distinct, error);
    if (status)
        return status;
    struct knot left = knot_at(wanted, 0, 0);
    for (uint64_t row = 0, seen = 0; row < tally->distinct; row++) {
        seen += tally->counts[row];
        double value = interpolate(wanted, &left, (double)seen / (double)tally->total);
        uint64_t level;
        if (!store_matched(drawing->mapping, value, &level) && !status)
            status = FAIL_UNSUITED(
                error, "scikit-image would store %s in the image's type, which cannot hold it",
                number_as_text((sparsehist_number){SPARSEHIST_NUMBER_FLOAT, .as.f = value},
                               SPARSEHIST_F64)
                    .text);
        steps_add(&steps, tally->keys[row], level);
    }
    sparsehist_status built = lookup_build(curve, drawing->mapping, steps, error);
    return built ? built : status;
}

static sparsehist_type matched_type(const struct format *format)
{
    if (format->type == SPARSEHIST_F16 || format->type == SPARSEHIST_F32)
        return SPARSEHIST_F32;
    return format->channels > 1 ? format->type : SPARSEHIST_F64;
}

sparsehist_status like_match(const sparsehist_histogram *histogram, const sparsehist_view *format,
                             const sparsehist_histogram *reference,
                             const sparsehist_curve_options *options, sparsehist_curve **curve,
                             sparsehist_error *error)
{
    struct format checked;
    sparsehist_status status = format_read(format, &checked, error);
    if (status)
        return status;
    if (options->like != SPARSEHIST_LIKE_SKIMAGE)
        return FAIL_UNSUITED(error, "%s has no such operation", like_name(options->like));
    if (reference->format.channels != checked.channels || reference->key != SPARSEHIST_KEY_CHANNELS)
        return FAIL_MISMATCH(error, "scikit-image needs a reference with the image's %u channels",
                             checked.channels);
    struct manner manner = {!type_is_unsigned(checked.type) ||
                                !type_is_float(reference->format.type),
                            "signed or float beside a float reference", SPARSEHIST_COLOR_CHANNELS,
                            matched_type(&checked)};
    status = check(manner, histogram, &checked, options, error);
    if (!status)
        status = expect_all_counted(reference, "scikit-image", "reference", error);
    struct curve_kind kind = {draw_match, reference, manner.output, .like = options->like};
    return status ? status : curve_new(kind, histogram, format, options, curve, error);
}

/* ---- CLAHE ---- */

sparsehist_status like_check_clahe(const sparsehist_histogram *histogram,
                                   const sparsehist_view *format,
                                   const sparsehist_curve_options *options, sparsehist_error *error)
{
    struct format checked;
    sparsehist_status status = format_read(format, &checked, error);
    if (status)
        return status;
    if (options->like != SPARSEHIST_LIKE_OPENCV)
        return FAIL_UNSUITED(error, "only OpenCV's CLAHE can be reproduced");
    struct manner manner = {checked.type == SPARSEHIST_U8 || checked.type == SPARSEHIST_U16,
                            "u8 or u16", SPARSEHIST_COLOR_CHANNELS, checked.type};
    return check(manner, histogram, &checked, options, error);
}
