#include "operation.h"

#include "base/error.h"
#include "base/sized.h"
#include "color.h"
#include "dispatch.h"

static sparsehist_status read_operands(const sparsehist_view *source,
                                       const sparsehist_view *destination, struct operand *from,
                                       struct operand *to, sparsehist_error *error)
{
    sparsehist_status status = view_read(source, &from->view, error);
    if (!status)
        status = view_read_destination(destination, &from->view, &to->view, error);
    if (!status)
        status = SIZED_READ(sparsehist_view, mask_memory, source, &from->given, error);
    return status ? status
                  : SIZED_READ(sparsehist_view, mask_memory, destination, &to->given, error);
}

static sparsehist_status settle_options(struct operation *operation,
                                        const sparsehist_curve_options *given,
                                        sparsehist_type output)
{
    sparsehist_curve_options *options = &operation->options;
    sparsehist_error *error = operation->error;
    sparsehist_status status = curve_options_read(given, options, error);
    if (status)
        return status;
    if (options->output_type && options->output_type != output)
        return FAIL_MISMATCH(error, "output_type is not the destination's type, %s",
                             sparsehist_type_name(output));
    options->output_type = output;
    return SPARSEHIST_OK;
}

sparsehist_view operand_page(const struct operand *operand, uint64_t page)
{
    struct view part = view_page(&operand->view, page);
    return view_as_given(&operand->given, &part);
}

static sparsehist_status count(const struct operation *operation, const sparsehist_view *source,
                               sparsehist_histogram **histogram)
{
    sparsehist_error *error = operation->error;
    sparsehist_counter *counter;
    sparsehist_status status = sparsehist_counter_new_for_curve(
        operation->context, source, operation->kind, &operation->options, &counter, error);
    if (!status)
        status = sparsehist_counter_add(counter, source, error);
    if (!status)
        status = sparsehist_counter_finish(counter, histogram, error);
    sparsehist_counter_free(counter);
    return status;
}

/* The histogram of a float image is larger than the image, so its last use frees it. */
static sparsehist_status draw_and_apply(const struct operation *operation,
                                        sparsehist_histogram **histogram, bool is_last,
                                        const sparsehist_view *source,
                                        const sparsehist_view *destination)
{
    sparsehist_curve *curve = NULL;
    sparsehist_status status = operation->draw(operation, *histogram, source, &curve);
    if (is_last) {
        sparsehist_histogram_free(*histogram);
        *histogram = NULL;
    }
    if (!status)
        status = sparsehist_apply(operation->context, curve, source, destination, operation->error);
    sparsehist_curve_free(curve);
    return status;
}

static sparsehist_status draw_and_apply_to_pages(const struct operation *operation,
                                                 sparsehist_histogram **histogram,
                                                 const sparsehist_view *source,
                                                 const sparsehist_view *destination)
{
    struct operand from, to;
    sparsehist_status status = read_operands(source, destination, &from, &to, operation->error);
    uint64_t pages = from.view.pixels ? from.view.extents[2] : 1;
    for (uint64_t page = 0; !status && page < pages; page++) {
        sparsehist_view from_page = operand_page(&from, page);
        sparsehist_view to_page = operand_page(&to, page);
        status = draw_and_apply(operation, histogram, page + 1 == pages, &from_page, &to_page);
    }
    return status;
}

sparsehist_status operation_on_image(const struct operation *operation,
                                     const sparsehist_view *source,
                                     const sparsehist_view *destination)
{
    sparsehist_histogram *histogram = NULL;
    sparsehist_status status = count(operation, source, &histogram);
    if (!status)
        status = operation->draw_pages
                     ? draw_and_apply_to_pages(operation, &histogram, source, destination)
                     : draw_and_apply(operation, &histogram, true, source, destination);
    sparsehist_histogram_free(histogram);
    return status;
}

uint64_t operation_work(const struct operation *operation, uint64_t pixels)
{
    uint64_t passes = operation->draw_pages ? 3 : 2;
    return pixels > UINT64_MAX / passes ? UINT64_MAX : pixels * passes;
}

static sparsehist_status run_passes(const struct operation *operation, struct operand *from,
                                    const struct operand *to)
{
    sparsehist_context *context = operation->context;
    sparsehist_status status = SPARSEHIST_OK;
    context->call = (struct call_progress){.total = operation_work(operation, from->view.pixels)};
    if (context_requires_cuda(context, &from->view, &to->view)) {
        context->call.is_preparing = true;
        status = dispatch_stage(context, &from->given, &from->view, operation->error);
        context->call.is_preparing = false;
    }
    bool is_batch = operation->options.scope == SPARSEHIST_SCOPE_PAGE && from->view.pixels > 0 &&
                    from->view.extents[2] > 1;
    if (!status)
        status = is_batch ? operation_on_batch(operation, from, to)
                          : operation_on_image(operation, &from->given, &to->given);
    /* Other threads may have done the last pages. */
    uint64_t untold = context->call.total - context->call.before;
    if (!status && untold > 0)
        status = context_tell_progress(context, untold, untold, operation->error);
    context->call = (struct call_progress){0};
    return status;
}

sparsehist_status operation_run(struct operation operation, const sparsehist_view *source,
                                const sparsehist_view *destination,
                                const sparsehist_curve_options *options)
{
    sparsehist_error ignored;
    operation.error = operation.error ? operation.error : &ignored;
    struct operand from, to;
    sparsehist_context *own_context = NULL;
    sparsehist_status status = read_operands(source, destination, &from, &to, operation.error);
    if (!status)
        status = settle_options(&operation, options, to.view.format.type);
    if (!status)
        status = context_or_default(&operation.context, &own_context, operation.error);
    if (!status)
        status = run_passes(&operation, &from, &to);
    sparsehist_context_free(own_context);
    return status;
}
