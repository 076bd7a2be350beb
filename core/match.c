#include "base/error.h"
#include "conform.h"
#include "curve.h"
#include "like.h"
#include "lookup.h"
#include "operation.h"

static uint64_t level_of_reference(const sparsehist_histogram *reference, sparsehist_type output,
                                   uint64_t key)
{
    sparsehist_type type = reference->format.type;
    uint64_t white = reference->format.white;
    if (type == output && !white)
        return sample_of_key(type, key);
    return rescale_sample(type, white ? white : type_last_key(type), output,
                          sample_of_key(type, key));
}

/* The smallest r with C_ref(r) / N_ref >= C(v) / N. */
static void match_steps(const struct drawing *drawing, const struct tally *wanted,
                        struct steps *steps)
{
    const sparsehist_histogram *reference = drawing->parameters;
    const struct tally *tally = drawing->tally;
    sparsehist_type output = drawing->mapping->output;
    if (tally->keys[0] > 0)
        steps_add(steps, tally->keys[0] - 1,
                  level_of_reference(reference, output, wanted->keys[0]));
    uint64_t seen = 0;
    uint64_t wanted_row = 0;
    uint64_t wanted_seen = wanted->counts[0];
    for (uint64_t row = 0; row < tally->distinct; row++) {
        seen += tally->counts[row];
        while ((uint128)wanted_seen * tally->total < (uint128)seen * wanted->total)
            wanted_seen += wanted->counts[++wanted_row];
        steps_add(steps, tally->keys[row],
                  level_of_reference(reference, output, wanted->keys[wanted_row]));
    }
}

static bool is_grey(const sparsehist_histogram *reference)
{
    return histogram_color_channels(reference) == 1 || reference->key != SPARSEHIST_KEY_CHANNELS;
}

/* Adds up the reference's tallies for the channels that are being drawn. */
static sparsehist_status gather_wanted(const struct drawing *drawing, struct tally *wanted,
                                       sparsehist_error *error)
{
    const sparsehist_histogram *reference = drawing->parameters;
    uint32_t count = is_grey(reference) ? 1 : drawing->channels.count;
    sparsehist_status status = SPARSEHIST_OK;
    for (uint32_t i = 0; !status && i < count; i++) {
        uint32_t channel = is_grey(reference) ? 0 : selection_channel(drawing->channels, i);
        const struct series *series = histogram_find_color(reference, drawing->format, channel);
        status = series ? tally_add(wanted, &series->tally, error)
                        : FAIL_MISMATCH(error, "the reference has no channel %u", channel);
    }
    if (!status && wanted->total == 0)
        return FAIL_MISMATCH(error, "the reference has no valid samples");
    return status;
}

static sparsehist_status draw_match(const struct drawing *drawing, struct channel_curve *curve,
                                    sparsehist_error *error)
{
    struct tally wanted = {0};
    struct steps steps;
    sparsehist_status status = gather_wanted(drawing, &wanted, error);
    if (!status && drawing->tally->distinct > 0) {
        status = lookup_start(&steps, drawing->mapping, drawing->tally->distinct + 1, error);
        if (!status) {
            match_steps(drawing, &wanted, &steps);
            status = lookup_build(curve, drawing->mapping, steps, error);
        }
    }
    tally_free(&wanted);
    return status;
}

/* Points `*reference` to a copy, which is also put in `*own`, if its type was a guess. */
static sparsehist_status settle_reference(const sparsehist_histogram **reference,
                                          const sparsehist_view *view, sparsehist_histogram **own,
                                          sparsehist_error *error)
{
    if (!*reference)
        return FAIL_ARGUMENT(error, "the reference is NULL");
    if ((*reference)->key == SPARSEHIST_KEY_COLOR)
        return FAIL_MISMATCH(error, "a histogram of whole colours cannot be a reference");
    struct format format;
    sparsehist_status status = format_read(view, &format, error);
    if (status)
        return status;
    sparsehist_view as_image = format_as_view(&format);
    as_image.white = 0; /* its values are what the output is to have */
    if (histogram_is_loose(*reference))
        as_image = (sparsehist_view){.type = format.type, .channels = 1, .flags = as_image.flags};
    status = conform_to_format(reference, as_image, SPARSEHIST_KEY_CHANNELS, 0, own, error);
    if (!status && histogram_is_inverted(*reference) != format.is_inverted)
        return FAIL_MISMATCH(error, "only one of the image and the reference " INVERTED);
    uint32_t colors = histogram_color_channels(*reference);
    if (!status && !is_grey(*reference) && colors != format.color_channels)
        return FAIL_MISMATCH(error,
                             "the reference has %u colour channels and the image %u; it must have "
                             "as many, or be grey",
                             colors, format.color_channels);
    return status;
}

sparsehist_status sparsehist_curve_match(const sparsehist_histogram *histogram,
                                         const sparsehist_view *format,
                                         const sparsehist_histogram *reference,
                                         const sparsehist_curve_options *options,
                                         sparsehist_curve **curve, sparsehist_error *error)
{
    if (curve)
        *curve = NULL;
    sparsehist_histogram *own = NULL;
    sparsehist_status status = settle_reference(&reference, format, &own, error);
    if (!status && options_name_a_peer(options)) {
        status = like_match(histogram, format, reference, options, curve, error);
    } else if (!status) {
        struct curve_kind kind = {draw_match, reference, reference->format.type,
                                  .needs_channels = true};
        status = curve_new(kind, histogram, format, options, curve, error);
    }
    sparsehist_histogram_free(own);
    return status;
}

static sparsehist_status draw(const struct operation *operation,
                              const sparsehist_histogram *histogram, const sparsehist_view *image,
                              sparsehist_curve **curve)
{
    return sparsehist_curve_match(histogram, image, operation->parameters, &operation->options,
                                  curve, operation->error);
}

sparsehist_status sparsehist_match(sparsehist_context *context, const sparsehist_view *source,
                                   const sparsehist_view *destination,
                                   const sparsehist_histogram *reference,
                                   const sparsehist_curve_options *options, sparsehist_error *error)
{
    struct operation operation = {draw, reference, SPARSEHIST_OPERATION_MATCH, .context = context,
                                  .error = error};
    return operation_run(operation, source, destination, options);
}
