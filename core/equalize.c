#include "curve.h"
#include "error.h"
#include "sized.h"
#include "view.h"

/* t = (C(v) - C(min)) / (N - C(min)) */
static void equalize_steps(const struct tally *tally, const struct mapping *mapping,
                           struct steps *steps)
{
    const uint64_t *counts = tally->counts;
    uint64_t last = tally->distinct - 1;
    uint64_t whole = tally->total - counts[0];
    /* A clipped sky piles up on the last value, and would push all that is below it down. */
    if (mapping->mode == MAP_VALUE && counts[last] > counts[last - 1])
        whole -= counts[last] - counts[last - 1];

    sparsehist_type output = mapping->output;
    uint64_t above_min = 0;
    for (uint64_t row = 0; row < last; above_min += counts[++row])
        steps_add(steps, tally->keys[row], level_of_ratio(output, above_min, whole));
    steps_add(steps, tally->keys[last], level_of_ratio(output, whole, whole));
}

sparsehist_status sparsehist_curve_equalize(const sparsehist_histogram *histogram,
                                            const sparsehist_view *format,
                                            const sparsehist_curve_options *options,
                                            sparsehist_curve **curve, sparsehist_error *error)
{
    return curve_new(equalize_steps, histogram, format, options, curve, error);
}

/* Checks the views before any work is done, and gives the options the destination's type. */
static sparsehist_status settle_options(const sparsehist_view *source,
                                        const sparsehist_view *destination,
                                        const sparsehist_curve_options *given,
                                        sparsehist_curve_options *options, sparsehist_error *error)
{
    struct view from;
    struct view to;
    sparsehist_status status = view_read(source, &from, error);
    if (!status)
        status = view_read_destination(destination, &from, &to, error);
    if (!status)
        status = SIZED_READ(sparsehist_curve_options, reserved, given, options, error);
    if (status)
        return status;
    if (options->output_type && options->output_type != to.format.type)
        return FAIL_MISMATCH(error, "output_type is not the destination's type, %s",
                             sparsehist_type_name(to.format.type));
    options->size = sizeof *options;
    options->output_type = to.format.type;
    return SPARSEHIST_OK;
}

sparsehist_status sparsehist_equalize(sparsehist_context *context, const sparsehist_view *source,
                                      const sparsehist_view *destination,
                                      const sparsehist_curve_options *options,
                                      sparsehist_error *error)
{
    sparsehist_curve_options settled;
    sparsehist_counter *counter = NULL;
    sparsehist_histogram *histogram = NULL;
    sparsehist_curve *curve = NULL;
    sparsehist_status status = settle_options(source, destination, options, &settled, error);
    if (!status)
        status = sparsehist_counter_new_for_curve(context, source, &settled, &counter, error);
    if (!status)
        status = sparsehist_counter_add(counter, source, error);
    if (!status)
        status = sparsehist_counter_finish(counter, &histogram, error);
    if (!status)
        status = sparsehist_curve_equalize(histogram, source, &settled, &curve, error);
    sparsehist_counter_free(counter);
    sparsehist_histogram_free(histogram);
    if (!status)
        status = sparsehist_apply(context, curve, source, destination, error);
    sparsehist_curve_free(curve);
    return status;
}
