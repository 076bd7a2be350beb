#include "counter.h"

#include "base/error.h"
#include "dispatch.h"
#include "histogram.h"
#include "pile.h"
#include "recipe.h"

#include <stdlib.h>

struct sparsehist_counter {
    sparsehist_context *context;
    sparsehist_context *own_context; /* if the caller gave none */
    struct format format;
    sparsehist_key key;
    sparsehist_color for_color;
    uint32_t series_count;
    struct key_recipe *recipes;
    struct tally *latest; /* where a block's tallies arrive */
    struct pile *piles;
    uint64_t pixels;
    uint64_t view_pixels; /* of the view that is being added */
    sparsehist_error failure;
};

void sparsehist_counter_free(sparsehist_counter *counter)
{
    if (!counter)
        return;
    for (uint32_t i = 0; i < counter->series_count; i++)
        pile_free(&counter->piles[i]);
    free(counter->piles);
    free(counter->latest);
    free(counter->recipes);
    sparsehist_context_free(counter->own_context);
    free(counter);
}

static sparsehist_status counter_new(sparsehist_context *context, const struct format *format,
                                     const struct key_choice *choice, sparsehist_counter **result,
                                     sparsehist_error *error)
{
    sparsehist_counter *counter = calloc(1, sizeof *counter);
    if (!counter)
        return FAIL_MEMORY(error);
    uint32_t series_count = key_choice_series(choice);
    counter->recipes = calloc(series_count, sizeof *counter->recipes);
    counter->latest = calloc(series_count, sizeof *counter->latest);
    counter->piles = calloc(series_count, sizeof *counter->piles);
    sparsehist_status status = context_or_default(&context, &counter->own_context, error);
    if (!status && !(counter->recipes && counter->latest && counter->piles))
        status = FAIL_MEMORY(error);
    if (status) {
        sparsehist_counter_free(counter);
        return status;
    }
    counter->context = context;
    counter->format = *format;
    counter->key = choice->key;
    counter->for_color = choice->for_color;
    counter->series_count = series_count;
    for (uint32_t i = 0; i < series_count; i++)
        counter->recipes[i] = recipe_for_series(choice, format, i);
    *result = counter;
    return SPARSEHIST_OK;
}

static sparsehist_status start_new(const sparsehist_view *view, struct format *format,
                                   sparsehist_counter **counter, sparsehist_error *error)
{
    if (!counter)
        return FAIL_ARGUMENT(error, "the place for the counter is NULL");
    *counter = NULL;
    return format_read(view, format, error);
}

sparsehist_status sparsehist_counter_new(sparsehist_context *context, const sparsehist_view *format,
                                         const sparsehist_count_options *options,
                                         sparsehist_counter **counter, sparsehist_error *error)
{
    struct format checked;
    struct key_choice choice;
    sparsehist_status status = start_new(format, &checked, counter, error);
    if (!status)
        status = key_choice_read(options, &checked, &choice, error);
    return status ? status : counter_new(context, &checked, &choice, counter, error);
}

sparsehist_status sparsehist_counter_new_for_curve(
    sparsehist_context *context, const sparsehist_view *format, sparsehist_operation operation,
    const sparsehist_curve_options *options, sparsehist_counter **counter, sparsehist_error *error)
{
    struct format checked;
    struct key_choice choice;
    sparsehist_status status = start_new(format, &checked, counter, error);
    if (!status)
        status = key_choice_for_curve(operation, options, &checked, &choice, error);
    return status ? status : counter_new(context, &checked, &choice, counter, error);
}

static sparsehist_status add_block(sparsehist_context *context, const struct block *block,
                                   void *data, sparsehist_error *error)
{
    sparsehist_counter *counter = data;
    sparsehist_status status = dispatch_count(context, counter->recipes, counter->series_count,
                                              block, counter->view_pixels, counter->latest, error);
    for (uint32_t i = 0; i < counter->series_count; i++) {
        if (!status)
            status = pile_up(&counter->piles[i], &counter->latest[i], error);
        tally_free(&counter->latest[i]);
    }
    return status;
}

sparsehist_status sparsehist_counter_add(sparsehist_counter *counter, const sparsehist_view *view,
                                         sparsehist_error *error)
{
    if (!counter)
        return FAIL_ARGUMENT(error, "the counter is NULL");
    if (counter->failure.status)
        return error_forward(error, &counter->failure);
    struct view checked;
    sparsehist_status status = view_read(view, &checked, error);
    if (!status)
        status = format_expect(&counter->format, &checked.format, error);
    if (status)
        return status;
    if (checked.pixels > UINT64_MAX - counter->pixels)
        return FAIL(error, SPARSEHIST_ERROR_OVERFLOW, "the pixels add up to more than 2^64 - 1");
    counter->pixels += checked.pixels;
    counter->view_pixels = checked.pixels;
    struct walk walk = context_walk(counter->context, &checked, NULL, false);
    if (for_each_block(counter->context, walk, add_block, counter, &counter->failure))
        return error_forward(error, &counter->failure);
    return SPARSEHIST_OK;
}

/* NULL if memory is short. */
static sparsehist_histogram *histogram_without_rows(const sparsehist_counter *counter)
{
    sparsehist_histogram *histogram = histogram_new(
        &(sparsehist_histogram){format_as_view(&counter->format), counter->key, counter->for_color,
                                .series_count = counter->series_count});
    for (uint32_t i = 0; histogram && i < counter->series_count; i++)
        series_describe(&histogram->series[i], &counter->recipes[i]);
    return histogram;
}

sparsehist_status counter_count_pages(const sparsehist_counter *counter, const struct block *block,
                                      sparsehist_histogram **histograms, sparsehist_error *error)
{
    uint32_t series = counter->series_count;
    uint64_t pixels = (uint64_t)block->width * block->height;
    struct tally *tallies = calloc((size_t)series * block->pages, sizeof *tallies);
    if (!tallies)
        return FAIL_MEMORY(error);
    sparsehist_status status = dispatch_count(counter->context, counter->recipes, series, block,
                                              pixels * block->pages, tallies, error);
    for (size_t page = 0; page < block->pages; page++) {
        histograms[page] = status ? NULL : histogram_without_rows(counter);
        if (!status && !histograms[page])
            status = FAIL_MEMORY(error);
        for (uint32_t i = 0; i < series; i++) {
            if (histograms[page])
                series_adopt(&histograms[page]->series[i], tallies[page * series + i], pixels);
            else
                tally_free(&tallies[page * series + i]);
        }
    }
    free(tallies);
    return status;
}

sparsehist_status sparsehist_counter_finish(sparsehist_counter *counter,
                                            sparsehist_histogram **histogram,
                                            sparsehist_error *error)
{
    if (histogram)
        *histogram = NULL;
    if (!counter || !histogram)
        return FAIL_ARGUMENT(error, "the counter or the place for the histogram is NULL");
    sparsehist_error *failure = &counter->failure;
    if (failure->status)
        return error_forward(error, failure);

    sparsehist_histogram *result = histogram_without_rows(counter);
    sparsehist_status status = result ? SPARSEHIST_OK : FAIL_MEMORY(failure);
    for (uint32_t i = 0; !status && i < counter->series_count; i++) {
        struct tally sum = {0};
        status = pile_take(&counter->piles[i], &sum, failure);
        series_adopt(&result->series[i], sum, counter->pixels);
    }
    if (status) {
        sparsehist_histogram_free(result);
        return error_forward(error, failure);
    }
    counter->pixels = 0;
    *histogram = result;
    return SPARSEHIST_OK;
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
