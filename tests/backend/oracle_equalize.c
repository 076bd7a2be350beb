#include "oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 wide;

struct job {
    const sparsehist_view *source;
    const sparsehist_view *destination;
    sparsehist_type input;
    sparsehist_type output;
    value white; /* of an integer input, above its lowest value */
    bool rescales;
    value nodata;
    value output_nodata;
};

/* ---- Output levels ---- */

static value span_of(sparsehist_type type)
{
    return highest(type) - lowest(type);
}

/* a * b / c for whole numbers, rounded half up. */
static value times_over(value a, value b, value c)
{
    wide product = (wide)a * (wide)b;
    wide quotient = product / (wide)c;
    return (value)(quotient + (2 * (product % (wide)c) >= (wide)c));
}

/* fraction * steps, rounded half up, with the fraction clamped to [0, 1]. */
static value steps_at(double fraction, value steps)
{
    if (fraction >= 1 || fraction < 1e-21)
        return fraction >= 1 ? steps : 0;
    int exponent;
    wide mantissa = (wide)ldexp(frexp(fraction, &exponent), 53);
    wide halves = mantissa * (wide)steps >> (52 - exponent);
    return (value)((halves + 1) >> 1);
}

/* steps * part / whole, rounded half up, for floats with part <= whole. */
static value steps_in_ratio(value part, value whole, value steps)
{
    int part_exponent;
    int whole_exponent;
    wide numerator = (wide)ldexpl(frexpl(part, &part_exponent), 53) * (wide)steps;
    wide halves = 2 * numerator / (wide)ldexpl(frexpl(whole, &whole_exponent), 53);
    int shift = whole_exponent - part_exponent;
    return part == 0 || shift > 100 ? 0 : (value)(((halves >> shift) + 1) >> 1);
}

static value level(sparsehist_type output, value part, value whole)
{
    if (is_float(output))
        return rounded_to(output, (double)part / (double)whole);
    return lowest(output) + times_over(part, span_of(output), whole);
}

static value rescaled(const struct job *job, value sample)
{
    if (!is_float(job->input))
        return level(job->output, fminl(sample - lowest(job->input), job->white), job->white);
    if (is_float(job->output))
        return rounded_to(job->output, sample);
    return lowest(job->output) + steps_at((double)sample, span_of(job->output));
}

/* ---- Writing samples ---- */

static void write_valid(const struct job *job, uint64_t index, uint32_t channel, value sample)
{
    sparsehist_type type = job->output;
    if (sample == job->output_nodata) {
        value middle = is_float(type) ? 0.5 : lowest(type) + span_of(type) / 2;
        int direction = sample < middle ? 1 : -1;
        value far =
            is_float(type) ? rounded_to(type, (double)sample + direction * 0x1p-23) : sample;
        value near = next_value(type, sample, direction);
        sample = direction > 0 ? fmaxl(far, near) : fminl(far, near);
    }
    value_store(type, sample_at(job->destination, index, channel), sample);
}

static void keep(const struct job *job, uint64_t index, uint32_t channel)
{
    uint8_t *to = sample_at(job->destination, index, channel);
    const uint8_t *from = sample_at(job->source, index, channel);
    value sample = value_load(job->input, from);
    bool is_alpha = channel == color_channels(job->source);
    if (!job->rescales)
        memcpy(to, from, sparsehist_type_size(job->input));
    else if (isnan(sample) && is_float(job->output))
        value_store(job->output, to, NAN);
    else if (is_alpha)
        value_store(job->output, to, isnan(sample) ? lowest(job->output) : rescaled(job, sample));
    else if (isnan(sample) || sample == job->nodata)
        value_store(job->output, to, job->output_nodata + 0);
    else
        write_valid(job, index, channel, rescaled(job, sample));
}

static value choose_output_nodata(const struct job *job)
{
    sparsehist_view as_output = {.type = job->output, .nodata = job->source->nodata};
    if (!isnan(job->nodata)) {
        as_output.nodata = number_of_value(job->input, job->nodata);
        return nodata_of(&as_output) == job->nodata ? job->nodata : lowest(job->output);
    }
    for (uint64_t index = 0; !is_float(job->output) && index < pixel_count(job->source); index++) {
        struct pixel pixel = pixel_at(job->source, index);
        for (uint32_t channel = 0; channel < color_channels(job->source); channel++) {
            if (isnan(pixel.samples[channel]))
                return lowest(job->output);
        }
    }
    return NAN;
}

/* ---- The curve ---- */

static void accumulate(struct rows *rows)
{
    for (uint64_t row = 1; row < rows->distinct; row++)
        rows->counts[row] += rows->counts[row - 1];
}

static value equalized(const struct job *job, const struct rows *cumulative, value sample)
{
    uint64_t row = 0;
    for (uint64_t end = cumulative->distinct; end - row > 1;) {
        uint64_t middle = (row + end) / 2;
        *(cumulative->values[middle] <= sample ? &row : &end) = middle;
    }
    const uint64_t *counts = cumulative->counts;
    return level(job->output, (value)(counts[row] - counts[0]),
                 (value)(counts[cumulative->distinct - 1] - counts[0]));
}

static bool is_valid(const struct job *job, const struct pixel *pixel, uint32_t channel)
{
    return !pixel->transparent && !isnan(pixel->samples[channel]) &&
           pixel->samples[channel] != job->nodata;
}

static void clamp_flat_floats(const struct job *job, const struct rows *rows,
                              const uint32_t *channels, uint32_t count)
{
    if (rows->distinct != 1 || !is_float(job->input) || !is_float(job->output))
        return;
    for (uint64_t index = 0; index < pixel_count(job->source); index++) {
        struct pixel pixel = pixel_at(job->source, index);
        for (uint32_t i = 0; i < count; i++) {
            value sample = pixel.samples[channels[i]];
            if (is_valid(job, &pixel, channels[i]))
                write_valid(job, index, channels[i],
                            rounded_to(job->output, sample > 0 ? fminl(sample, 1) : 0));
        }
    }
}

static void equalize_together(const struct job *job, const uint32_t *channels, uint32_t count)
{
    uint64_t pixels = pixel_count(job->source);
    value *values = allocate(pixels * count, sizeof *values);
    uint64_t total = 0;
    for (uint64_t index = 0; index < pixels; index++) {
        struct pixel pixel = pixel_at(job->source, index);
        for (uint32_t i = 0; i < count; i++) {
            if (is_valid(job, &pixel, channels[i]) && !is_masked(job->source, index))
                values[total++] = pixel.samples[channels[i]];
        }
    }
    struct rows rows = rows_of(values, 1, total);
    clamp_flat_floats(job, &rows, channels, count);
    accumulate(&rows);
    for (uint64_t index = 0; rows.distinct >= 2 && index < pixels; index++) {
        struct pixel pixel = pixel_at(job->source, index);
        for (uint32_t i = 0; i < count; i++) {
            if (is_valid(job, &pixel, channels[i]))
                write_valid(job, index, channels[i],
                            equalized(job, &rows, pixel.samples[channels[i]]));
        }
    }
    rows_free(&rows);
}

/* ---- Colour modes value and luma ---- */

/* Clamps a pixel's colours into `light`. False if the pixel is to be kept whole. */
static bool light_of(const struct job *job, const struct pixel *pixel, value light[3])
{
    bool any_valid = false;
    for (uint32_t c = 0; c < 3; c++) {
        if (isnan(pixel->samples[c]))
            return false;
        any_valid |= is_valid(job, pixel, c);
        light[c] = pixel->samples[c] > 0 ? fminl(pixel->samples[c], highest(job->input)) : 0;
    }
    return any_valid;
}

static value scaled(const struct job *job, value channel, value before, value after)
{
    if (before == 0)
        return after;
    double share = (double)channel / (double)before;
    if (is_float(job->output))
        return rounded_to(job->output, share * (double)after);
    value steps = after - lowest(job->output);
    return lowest(job->output) + (is_float(job->input) ? steps_in_ratio(channel, before, steps)
                                                       : times_over(channel, steps, before));
}

static value shifted(const struct job *job, value channel, value before, value after, value largest)
{
    sparsehist_type output = job->output;
    double range = (double)(is_float(job->input) ? fmaxl(largest, 1) : job->white);
    if (is_float(output)) {
        double sum = (double)after + ((double)channel - (double)before) / range;
        return rounded_to(output, sum <= 0 ? 0 : fmin(sum, 1));
    }
    value shift = is_float(job->input) ? steps_at((double)channel / range, span_of(output)) -
                                             steps_at((double)before / range, span_of(output))
                                       : rescaled(job, channel) - rescaled(job, before);
    return fmaxl(lowest(output), fminl(after + shift, highest(output)));
}

static struct rows count_light(const struct job *job, sparsehist_key key, bool *only_negative)
{
    value *values = allocate(pixel_count(job->source), sizeof *values);
    uint64_t total = 0;
    bool any_negative = false;
    bool any_positive = false;
    for (uint64_t index = 0; index < pixel_count(job->source); index++) {
        struct pixel pixel = pixel_at(job->source, index);
        value light[3];
        if (!light_of(job, &pixel, light) || is_masked(job->source, index))
            continue;
        values[total] = brightness(job->source, key, light);
        any_positive |= values[total++] > 0;
        any_negative |= light[0] + light[1] + light[2] == 0 &&
                        (pixel.samples[0] < 0 || pixel.samples[1] < 0 || pixel.samples[2] < 0);
    }
    *only_negative = any_negative && !any_positive;
    return rows_of(values, 1, total);
}

static sparsehist_status equalize_by_brightness(const struct job *job, sparsehist_key key)
{
    bool only_negative;
    struct rows rows = count_light(job, key, &only_negative);
    clamp_flat_floats(job, &rows, (const uint32_t[]){0, 1, 2}, 3);
    uint64_t last = rows.distinct - 1;
    if (key == SPARSEHIST_KEY_VALUE && rows.distinct >= 2 &&
        rows.counts[last] > rows.counts[last - 1])
        rows.counts[last] = rows.counts[last - 1];
    accumulate(&rows);
    for (uint64_t index = 0; rows.distinct >= 2 && index < pixel_count(job->source); index++) {
        struct pixel pixel = pixel_at(job->source, index);
        value light[3];
        if (!light_of(job, &pixel, light))
            continue;
        value before = brightness(job->source, key, light);
        value after = equalized(job, &rows, before);
        for (uint32_t c = 0; c < 3; c++) {
            if (is_valid(job, &pixel, c))
                write_valid(job, index, c,
                            key == SPARSEHIST_KEY_VALUE
                                ? scaled(job, light[c], before, after)
                                : shifted(job, light[c], before, after, rows.values[last]));
        }
    }
    rows_free(&rows);
    return only_negative ? SPARSEHIST_ERROR_NEGATIVE : SPARSEHIST_OK;
}

/* ---- The whole job ---- */

static sparsehist_status equalize_colors(const struct job *job,
                                         const sparsehist_curve_options *options)
{
    static const uint32_t all[MAX_CHANNELS] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    uint32_t colors = color_channels(job->source);
    const uint32_t *channels = options->channel_count ? options->channels : all;
    uint32_t count = options->channel_count ? (uint32_t)options->channel_count : colors;
    bool whole_rgb = is_rgb(job->source) && count == 3;
    sparsehist_color color = colors == 1 ? SPARSEHIST_COLOR_CHANNELS : options->color;
    if (color == SPARSEHIST_COLOR_AUTO && whole_rgb && is_signed(job->input))
        color = SPARSEHIST_COLOR_LINKED;

    if (color == SPARSEHIST_COLOR_VALUE || color == SPARSEHIST_COLOR_LUMA) {
        if (!whole_rgb || is_signed(job->input))
            return SPARSEHIST_ERROR_UNSUITED;
        return equalize_by_brightness(job, color == SPARSEHIST_COLOR_LUMA ? SPARSEHIST_KEY_LUMA
                                                                          : SPARSEHIST_KEY_VALUE);
    }
    uint32_t together = color == SPARSEHIST_COLOR_LINKED ? count : 1;
    for (uint32_t i = 0; i < count; i += together)
        equalize_together(job, channels + i, together);
    return SPARSEHIST_OK;
}

sparsehist_status oracle_equalize(const sparsehist_view *source, const sparsehist_view *destination,
                                  const sparsehist_curve_options *options, value *output_nodata)
{
    struct job job = {
        .source = source,
        .destination = destination,
        .input = source->type,
        .output = destination->type,
        .white = source->white ? (value)source->white : span_of(source->type),
        .nodata = nodata_of(source),
    };
    job.rescales = job.input != job.output || job.white != span_of(job.input);
    *output_nodata = job.output_nodata = choose_output_nodata(&job);
    for (uint64_t index = 0; index < pixel_count(source); index++) {
        for (uint32_t channel = 0; channel < source->channels; channel++)
            keep(&job, index, channel);
    }
    return equalize_colors(&job, options);
}
