/* v becomes the smallest value r of the reference with C_ref(r) / N_ref >= C(v) / N. */
#include "base/error.h"
#include "curve/curve.h"
#include "curve/lut.h"
#include "histogram/convert.h"

static void add_levels(const struct curve_input *input, const struct key_counts *wanted,
                       struct steps *steps)
{
    const sparsehist_view *format = &input->spec->reference->format;
    const struct key_counts *hist = input->hist;
    sparsehist_type output = input->mapping->output;
    if (hist->keys[0] > 0)
        steps_add(steps, hist->keys[0] - 1,
                  match_level(format->type, format->white, output, wanted->keys[0]));
    uint64_t wanted_row = 0;
    uint64_t wanted_cdf = wanted->counts[0];
    for (uint64_t row = 0, cdf = 0; row < hist->distinct; row++) {
        cdf += hist->counts[row];
        while (!match_reaches(wanted_cdf, wanted->total, cdf, hist->total))
            wanted_cdf += wanted->counts[++wanted_row];
        steps_add(steps, hist->keys[row],
                  match_level(format->type, format->white, output, wanted->keys[wanted_row]));
    }
}

static bool is_grey(const sparsehist_histogram *reference)
{
    return histogram_color_channels(reference) == 1 || reference->key != SPARSEHIST_KEY_CHANNELS;
}

/* Adds up the reference's counts for the channels that are being built. */
static sparsehist_status gather_wanted(const struct curve_input *input, struct key_counts *wanted,
                                       sparsehist_error *error)
{
    const sparsehist_histogram *reference = input->spec->reference;
    uint32_t count = is_grey(reference) ? 1 : input->channels.count;
    sparsehist_status status = SPARSEHIST_OK;
    for (uint32_t i = 0; !status && i < count; i++) {
        uint32_t channel = is_grey(reference) ? 0 : selection_channel(input->channels, i);
        const struct series *series =
            histogram_find_color(reference, &input->spec->format, channel);
        status = series ? key_counts_add(wanted, &series->hist, error)
                        : FAIL_MISMATCH(error, "the reference has no channel %u", channel);
    }
    if (!status && wanted->total == 0)
        return FAIL_MISMATCH(error, "the reference has no valid samples");
    return status;
}

static sparsehist_status build(const struct curve_input *input, struct channel_curve *curve,
                               sparsehist_error *error)
{
    struct key_counts wanted = {0};
    struct steps steps;
    sparsehist_status status = gather_wanted(input, &wanted, error);
    if (!status && input->hist->distinct > 0) {
        status = lut_start(&steps, input->mapping, input->hist->distinct + 1, error);
        if (!status) {
            add_levels(input, &wanted, &steps);
            status = lut_build(curve, input->mapping, steps, error);
        }
    }
    key_counts_free(&wanted);
    return status;
}

/* A reference whose type was a guess is read as of the image's. */
sparsehist_status match_prepare(struct curve_spec *spec, sparsehist_error *error)
{
    const struct format *format = &spec->format;
    if (!spec->reference)
        return FAIL_ARGUMENT(error, "the reference is NULL");
    if (spec->reference->key == SPARSEHIST_KEY_COLOR)
        return FAIL_MISMATCH(error, "a histogram of whole colours cannot be a reference");
    sparsehist_view as_image = format_as_view(format);
    as_image.white = 0; /* its values are what the output is to have */
    if (histogram_is_unlabelled(spec->reference))
        as_image = (sparsehist_view){.type = format->type, .channels = 1, .flags = as_image.flags};
    sparsehist_status status = convert_to_format(
        &spec->reference, as_image, SPARSEHIST_KEY_CHANNELS, 0, &spec->own_reference, error);
    if (!status && histogram_is_inverted(spec->reference) != format->is_inverted)
        return FAIL_MISMATCH(error, "only one of the image and the reference " INVERTED);
    uint32_t colors = histogram_color_channels(spec->reference);
    if (!status && !is_grey(spec->reference) && colors != format->color_channels)
        return FAIL_MISMATCH(error,
                             "the reference has %u colour channels and the image %u; it must have "
                             "as many, or be grey",
                             colors, format->color_channels);
    return status;
}

const struct curve_kind match_curve = {build, match_prepare, .needs_channels = true};
