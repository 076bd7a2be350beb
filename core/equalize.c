#include "curve.h"
#include "like.h"
#include "lookup.h"
#include "operation.h"

/* t = (C(v) - C(min)) / (N - C(min)) */
SPECIALISED struct steps equalize_steps(sparsehist_type output, const struct tally *tally,
                                        const struct mapping *mapping, struct steps steps)
{
    const uint64_t *keys = tally->keys;
    const uint64_t *counts = tally->counts;
    uint64_t last = tally->distinct - 1;
    uint64_t whole = tally->total - counts[0];
    /* A clipped sky piles up on the last value, and would push all that is below it down. */
    if (mapping->mode == MAP_VALUE && counts[last] > counts[last - 1])
        whole -= counts[last] - counts[last - 1];

    uint64_t above_min = 0;
    for (uint64_t row = 0; row < last; above_min += counts[++row])
        steps_add(&steps, keys[row], level_of_ratio(output, above_min, whole));
    steps_add(&steps, keys[last], level_of_ratio(output, whole, whole));
    return steps;
}

static sparsehist_status draw_equalize(const struct drawing *drawing, struct channel_curve *curve,
                                       sparsehist_error *error)
{
    if (drawing->tally->distinct < 2)
        return SPARSEHIST_OK;
    struct steps steps;
    sparsehist_status status =
        lookup_start(&steps, drawing->mapping, drawing->tally->distinct, error);
    if (status)
        return status;
    const struct mapping *mapping = drawing->mapping;
    /* Float images have a step for most pixels, and get a loop in which the sizes are known. */
    if (mapping->input == SPARSEHIST_F32 && mapping->output == SPARSEHIST_F32)
        steps = equalize_steps(SPARSEHIST_F32, drawing->tally, mapping,
                               (struct steps){4, 4, steps.keys, .levels = steps.levels});
    else
        steps = equalize_steps(mapping->output, drawing->tally, mapping, steps);
    return lookup_build(curve, mapping, steps, error);
}

sparsehist_status sparsehist_curve_equalize(const sparsehist_histogram *histogram,
                                            const sparsehist_view *format,
                                            const sparsehist_curve_options *options,
                                            sparsehist_curve **curve, sparsehist_error *error)
{
    if (options_name_a_peer(options))
        return like_equalize(histogram, format, options, curve, error);
    return curve_new((struct curve_kind){.draw = draw_equalize}, histogram, format, options, curve,
                     error);
}

static sparsehist_status draw(const struct operation *operation,
                              const sparsehist_histogram *histogram, const sparsehist_view *image,
                              sparsehist_curve **curve)
{
    return sparsehist_curve_equalize(histogram, image, &operation->options, curve,
                                     operation->error);
}

sparsehist_status sparsehist_equalize(sparsehist_context *context, const sparsehist_view *source,
                                      const sparsehist_view *destination,
                                      const sparsehist_curve_options *options,
                                      sparsehist_error *error)
{
    struct operation operation = {draw, NULL, SPARSEHIST_OPERATION_EQUALIZE, .context = context,
                                  .error = error};
    return operation_run(operation, source, destination, options);
}
