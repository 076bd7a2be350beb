#include "histogram/counter.h"

#include "backend/dispatch.h"
#include "base/error.h"
#include "histogram/histogram.h"
#include "histogram/merge.h"

#include <stdlib.h>

struct sparsehist_counter {
    sparsehist_context *context;
    sparsehist_context *own_context; /* if the caller gave none */
    struct format format;
    sparsehist_key key;
    sparsehist_color for_color;
    struct count_job job;
    struct histogram_handle handle; /* its host part moves on to the sums after each block */
    uint64_t pixels;                /* of each page */
    uint64_t resident_pixels;       /* those of them whose counts are on the GPU */
    uint64_t view_pixels;           /* of the view that is being added */
    sparsehist_error failure;
    uint32_t pages;
    sparsehist_sum sums[]; /* by page */
};

void sparsehist_counter_free(sparsehist_counter *counter)
{
    if (!counter)
        return;
    for (uint32_t page = 0; page < counter->pages; page++)
        sum_clear(&counter->sums[page]);
    dispatch_release(counter->context, &counter->handle.resident);
    free(counter->handle.hists);
    free((void *)counter->job.specs);
    sparsehist_context_free(counter->own_context);
    free(counter);
}

sparsehist_status counter_new(sparsehist_context *context, const struct format *format,
                              const struct key_choice *choice, uint32_t pages, bool may_stay,
                              sparsehist_counter **counter, sparsehist_error *error)
{
    sparsehist_counter *made = calloc(1, sizeof *made + pages * sizeof *made->sums);
    if (!made)
        return FAIL_MEMORY(error);
    uint32_t count = key_choice_series(choice);
    *made = (sparsehist_counter){context,
                                 NULL,
                                 *format,
                                 choice->key,
                                 choice->for_color,
                                 .job = {key_specs_new(choice, format), .spec_count = count},
                                 .handle.hists =
                                     calloc((size_t)count * pages, sizeof *made->handle.hists),
                                 .pages = pages};
    sparsehist_status status = made->job.specs && made->handle.hists
                                   ? context_or_default(&made->context, &made->own_context, error)
                                   : FAIL_MEMORY(error);
    if (status) {
        sparsehist_counter_free(made);
        return status;
    }
    made->job.algorithm = made->context->options.algorithm;
    made->job.may_stay = may_stay && made->job.algorithm == SPARSEHIST_ALGORITHM_AUTO &&
                         !type_is_float(format->type) &&
                         key_bits(made->job.specs) <= MAX_TABLE_BITS;
    *counter = made;
    return SPARSEHIST_OK;
}

sparsehist_status sparsehist_counter_new(sparsehist_context *context, const sparsehist_view *format,
                                         const sparsehist_count_options *options,
                                         sparsehist_counter **counter, sparsehist_error *error)
{
    if (!counter)
        return FAIL_ARGUMENT(error, "the place for the counter is NULL");
    *counter = NULL;
    struct format checked;
    struct key_choice choice;
    sparsehist_status status = format_read(format, &checked, error);
    if (!status)
        status = key_choice_read(options, &checked, &choice, error);
    return status ? status : counter_new(context, &checked, &choice, 1, false, counter, error);
}

/* Moves the handle's host part, the result of looking at `pixels` of each page, to the sums. */
static sparsehist_status add_host_part(sparsehist_counter *counter, uint64_t pixels,
                                       sparsehist_error *error)
{
    const sparsehist_histogram header = {format_as_view(&counter->format), counter->key,
                                         counter->for_color, counter->job.specs->transfer,
                                         .series_count = counter->job.spec_count};
    struct key_counts *hist = counter->handle.hists;
    sparsehist_status status = SPARSEHIST_OK;
    for (uint32_t page = 0; page < counter->pages; page++) {
        sparsehist_histogram *part = status ? NULL : histogram_new(&header);
        for (uint32_t i = 0; i < header.series_count; i++, hist++) {
            if (part) {
                series_describe(&part->series[i], &counter->job.specs[i]);
                series_adopt(&part->series[i], *hist, pixels);
                *hist = (struct key_counts){0};
            }
            key_counts_free(hist);
        }
        if (!status)
            status =
                part ? sparsehist_sum_add(&counter->sums[page], part, error) : FAIL_MEMORY(error);
    }
    return status;
}

static sparsehist_status add_block(sparsehist_context *context, const struct block *block,
                                   void *data, sparsehist_error *error)
{
    sparsehist_counter *counter = data;
    uint64_t pixels = (uint64_t)block->width * block->height;
    bool has_stayed;
    sparsehist_status status = dispatch_count(context, counter->job, block, counter->view_pixels,
                                              &counter->handle, &has_stayed, error);
    if (status)
        return status;
    counter->pixels += pixels;
    counter->resident_pixels += has_stayed ? pixels : 0;
    return has_stayed ? SPARSEHIST_OK : add_host_part(counter, pixels, error);
}

sparsehist_status counter_add_block(sparsehist_counter *counter, const struct block *block,
                                    sparsehist_error *error)
{
    return add_block(counter->context, block, counter, error);
}

static sparsehist_status add_view(sparsehist_counter *counter, const sparsehist_view *view,
                                  bool hides_all, sparsehist_error *error)
{
    static const uint8_t hidden = 0;
    if (!counter)
        return FAIL_ARGUMENT(error, "the counter is NULL");
    struct view checked;
    sparsehist_status status = error_forward(error, &counter->failure);
    if (!status)
        status = view_read(view, &checked, error);
    if (!status)
        status = format_expect(&counter->format, &checked.format, error);
    if (status)
        return status;
    if (checked.pixels > UINT64_MAX - counter->pixels)
        return FAIL(error, SPARSEHIST_ERROR_OVERFLOW, "the pixels add up to more than 2^64 - 1");
    if (hides_all)
        checked.mask = (struct layout){.data = (uint8_t *)&hidden};
    counter->view_pixels = hides_all ? 0 : checked.pixels;
    for_each_block(counter->context, context_blocks(counter->context, &checked, NULL, false), 0, 0,
                   add_block, counter, &counter->failure);
    return error_forward(error, &counter->failure);
}

sparsehist_status sparsehist_counter_add(sparsehist_counter *counter, const sparsehist_view *view,
                                         sparsehist_error *error)
{
    return add_view(counter, view, false, error);
}

sparsehist_status counter_look_for_nan(sparsehist_counter *counter, const sparsehist_view *view,
                                       sparsehist_error *error)
{
    return add_view(counter, view, true, error);
}

sparsehist_status counter_merge(sparsehist_counter *counter, sparsehist_counter *other,
                                sparsehist_error *error)
{
    uint64_t pixels = other->pixels;
    sparsehist_histogram *part;
    sparsehist_status status = counter_finish_page(other, 0, &part, error);
    if (status)
        return status;
    counter->pixels = saturating_sum(counter->pixels, pixels);
    return sparsehist_sum_add(counter->sums, part, error);
}

const struct resident *counter_resident(const sparsehist_counter *counter, struct count_job *job)
{
    *job = counter->job;
    return counter->pixels == counter->resident_pixels && !counter->failure.status
               ? counter->handle.resident
               : NULL;
}

sparsehist_status counter_finish_page(sparsehist_counter *counter, uint32_t page,
                                      sparsehist_histogram **histogram, sparsehist_error *error)
{
    sparsehist_error *failure = &counter->failure;
    struct histogram_handle *handle = &counter->handle;
    if (!failure->status && handle->resident)
        dispatch_read(counter->context, &counter->job, counter->pages, handle, failure);
    if (!failure->status && (handle->resident || counter->sums[page].height == 0))
        add_host_part(counter, counter->resident_pixels, failure);
    dispatch_release(counter->context, &handle->resident);
    counter->pixels = counter->resident_pixels = 0;
    if (!failure->status)
        sparsehist_sum_finish(&counter->sums[page], histogram, failure);
    return error_forward(error, failure);
}

sparsehist_status sparsehist_counter_finish(sparsehist_counter *counter,
                                            sparsehist_histogram **histogram,
                                            sparsehist_error *error)
{
    if (histogram)
        *histogram = NULL;
    if (!counter || !histogram)
        return FAIL_ARGUMENT(error, "the counter or the place for the histogram is NULL");
    return counter_finish_page(counter, 0, histogram, error);
}

sparsehist_status sparsehist_count(sparsehist_context *context, const sparsehist_view *view,
                                   const sparsehist_count_options *options,
                                   sparsehist_histogram **histogram, sparsehist_error *error)
{
    if (!histogram)
        return FAIL_ARGUMENT(error, "the place for the histogram is NULL");
    *histogram = NULL;
    sparsehist_counter *counter;
    sparsehist_status status = sparsehist_counter_new(context, view, options, &counter, error);
    if (!status)
        status = sparsehist_counter_add(counter, view, error);
    if (!status)
        status = sparsehist_counter_finish(counter, histogram, error);
    sparsehist_counter_free(counter);
    return status;
}
