/* scikit-image's match_histograms. */
#include "base/error.h"
#include "curve/compat/compat.h"
#include "curve/lut.h"

static struct knot knot_at(const struct series *wanted, uint64_t row, uint64_t cdf)
{
    return (struct knot){
        (double)cdf / (double)wanted->hist.total,
        value_of_sample(wanted->type, sample_of_key(wanted->type, wanted->hist.keys[row]))};
}

/* With several channels the result passes through an array of the input's type. */
static bool store(const struct mapping *mapping, double value, uint64_t *level)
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

static sparsehist_status build(const struct curve_input *input, struct channel_curve *curve,
                               sparsehist_error *error)
{
    const struct key_counts *hist = input->hist;
    uint32_t channel = selection_channel(input->channels, 0);
    const struct series *wanted = histogram_find_channel(input->spec->reference, channel);
    if (!wanted || wanted->hist.total == 0)
        return FAIL_MISMATCH(error, "the reference has no samples in channel %u", channel);
    uint64_t wanted_row = 0;
    uint64_t wanted_cdf = wanted->hist.counts[0];
    struct knot left = knot_at(wanted, 0, wanted_cdf);
    struct knot right = left;
    if (type_is_unsigned(input->mapping->input) && left.value < 0)
        return FAIL_UNSUITED(error, "scikit-image cannot match unsigned samples to negative ones");
    if (hist->distinct == 0)
        return SPARSEHIST_OK;
    struct steps steps;
    sparsehist_status status = lut_start(&steps, input->mapping, hist->distinct, error);
    if (status)
        return status;
    for (uint64_t row = 0, cdf = 0; row < hist->distinct; row++) {
        cdf += hist->counts[row];
        double share = (double)cdf / (double)hist->total;
        while (right.share <= share && wanted_row + 1 < wanted->hist.distinct) {
            left = right;
            wanted_cdf += wanted->hist.counts[++wanted_row];
            right = knot_at(wanted, wanted_row, wanted_cdf);
        }
        sparsehist_number value = {SPARSEHIST_NUMBER_FLOAT,
                                   .as.f = numpy_interpolate(left, right, share)};
        uint64_t level;
        if (!store(input->mapping, value.as.f, &level) && !status)
            status = FAIL_UNSUITED(
                error, "scikit-image would store %s in the image's type, which cannot hold it",
                number_as_text(value, SPARSEHIST_F64).text);
        steps_add(&steps, hist->keys[row], level);
    }
    sparsehist_status built = lut_build(curve, input->mapping, steps, error);
    return built ? built : status;
}

static sparsehist_status prepare(struct curve_spec *spec, sparsehist_error *error)
{
    sparsehist_status status = match_prepare(spec, error);
    if (status)
        return status;
    const struct format *format = &spec->format;
    if (spec->reference->format.channels != format->channels ||
        spec->reference->key != SPARSEHIST_KEY_CHANNELS)
        return FAIL_MISMATCH(error, "scikit-image needs a reference with the image's %u channels",
                             format->channels);
    struct signature signature = {
        !type_is_unsigned(format->type) || !type_is_float(spec->reference->format.type),
        "signed or float beside a float reference", SPARSEHIST_COLOR_CHANNELS,
        format->channels > 1 ? format->type : SPARSEHIST_F64};
    if (format->type == SPARSEHIST_F16 || format->type == SPARSEHIST_F32)
        signature.output = SPARSEHIST_F32;
    return compat_prepare(spec, signature, error);
}

const struct curve_kind skimage_match_curve = {build, prepare, .check = compat_check};
