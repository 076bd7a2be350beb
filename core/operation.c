#include "operation.h"

#include "error.h"
#include "sized.h"

static sparsehist_status settle_options(struct operation *operation,
                                        const sparsehist_curve_options *given,
                                        sparsehist_color for_rgb)
{
    sparsehist_curve_options *options = &operation->options;
    sparsehist_error *error = operation->error;
    struct view *from = &operation->from;
    struct view *to = &operation->to;
    sparsehist_status status = view_read(operation->source, from, error);
    if (!status)
        status = view_read_destination(operation->destination, from, to, error);
    if (!status)
        status = SIZED_READ(sparsehist_curve_options, like, given, options, error);
    if (status)
        return status;
    if (options->output_type && options->output_type != to->format.type)
        return FAIL_MISMATCH(error, "output_type is not the destination's type, %s",
                             sparsehist_type_name(to->format.type));
    options->size = sizeof *options;
    options->output_type = to->format.type;
    if (!options->color && !options->like && from->format.is_rgb &&
        (options->channel_count == 0 || options->channel_count == 3))
        options->color = for_rgb;
    return SPARSEHIST_OK;
}

sparsehist_status operation_count(struct operation *operation,
                                  const sparsehist_curve_options *options, sparsehist_color for_rgb)
{
    sparsehist_error *error = operation->error;
    sparsehist_counter *counter = NULL;
    sparsehist_status status = settle_options(operation, options, for_rgb);
    if (!status)
        status = sparsehist_counter_new_for_curve(operation->context, operation->source,
                                                  &operation->options, &counter, error);
    if (!status)
        status = sparsehist_counter_add(counter, operation->source, error);
    if (!status)
        status = sparsehist_counter_finish(counter, &operation->histogram, error);
    sparsehist_counter_free(counter);
    return status;
}

sparsehist_status operation_apply(struct operation *operation, sparsehist_status status)
{
    sparsehist_histogram_free(operation->histogram);
    if (!status)
        status = sparsehist_apply(operation->context, operation->curve, operation->source,
                                  operation->destination, operation->error);
    sparsehist_curve_free(operation->curve);
    return status;
}
