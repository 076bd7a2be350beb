/* An operation on each page by itself. A small page can fill neither several threads nor a card, so
 * small pages run side by side. */
#include "base/error.h"
#include "counter.h"
#include "cpu/parallel.h"
#include "curve.h"
#include "dispatch.h"
#include "operation.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#define LARGEST_SMALL_PAGE ((uint64_t)1 << 22) /* pixels */
#define LEAST_SAMPLES_A_WORKER ((uint64_t)1 << 19)

/* The host holds the histograms and curves of all pages that go to a card together. */
#define MOST_BYTES_A_GROUP ((uint64_t)1 << 29)
#define BYTES_AN_ENTRY 24

struct batch {
    const struct operation *operation;
    const struct operand *source;
    const struct operand *destination;
    uint64_t pages;
    atomic_uint_fast64_t next_page;

    pthread_mutex_t lock; /* guards the rest */
    uint64_t failed_page; /* the first; `pages` if none has */
    sparsehist_error failure;
};

static void note_failure(struct batch *batch, uint64_t page, const sparsehist_error *error)
{
    atomic_store(&batch->next_page, batch->pages);
    pthread_mutex_lock(&batch->lock);
    if (page < batch->failed_page) {
        batch->failed_page = page;
        batch->failure = *error;
    }
    pthread_mutex_unlock(&batch->lock);
}

/* ---- On the CPU: a page for each thread ---- */

static void work(void *shared, uint32_t worker)
{
    struct batch *batch = shared;
    sparsehist_error error;
    struct operation operation = *batch->operation;
    operation.error = &error;
    /* A helper that cannot start leaves its share to the others. */
    if (worker > 0 && context_new_helper(batch->operation->context, &operation.context))
        return;
    for (uint64_t page; (page = atomic_fetch_add(&batch->next_page, 1)) < batch->pages;) {
        uint64_t pixels_before = batch->source->view.pixels / batch->pages * page;
        operation.context->call.before = operation_work(&operation, pixels_before);
        sparsehist_view from = operand_page(batch->source, page);
        sparsehist_view to = operand_page(batch->destination, page);
        if (operation_on_image(&operation, &from, &to))
            note_failure(batch, page, &error);
    }
    if (worker > 0)
        sparsehist_context_free(operation.context);
}

static void run_on_threads(struct batch *batch)
{
    sparsehist_context *context = batch->operation->context;
    const struct view *view = &batch->source->view;
    uint32_t threads = context->cpu.threads;
    uint32_t workers = workers_for(batch->pages < threads ? (uint32_t)batch->pages : threads,
                                   view->pixels * view->format.channels, LEAST_SAMPLES_A_WORKER);
    if (view->pixels / batch->pages > LARGEST_SMALL_PAGE)
        workers = 1;
    context->cpu.threads = workers > 1 ? 1 : threads;
    run_in_parallel(workers, work, batch);
    context->cpu.threads = threads;
}

/* ---- On a card: many pages in each launch ---- */

/* Whole pages as one block. `destination` may be NULL. */
static struct block block_of_pages(const struct batch *batch, const struct operand *destination,
                                   uint64_t first, uint32_t count)
{
    struct view from = view_page(&batch->source->view, first);
    struct view to = destination ? view_page(&destination->view, first) : (struct view){0};
    struct walk walk = walk_start(&from, destination ? &to : NULL, BLOCK_MAX_PIXELS,
                                  batch->operation->draw_pages != NULL);
    struct block block;
    walk_next(&walk, &block);
    block.pages = count;
    block.source.page_stride = from.samples.strides[2];
    block.mask.page_stride = from.mask.strides[2];
    block.destination.page_stride = to.samples.strides[2];
    return block;
}

static sparsehist_status draw_each(const struct operation *operation, struct pages *pages)
{
    sparsehist_status status = SPARSEHIST_OK;
    for (uint32_t page = 0; !status && page < pages->block.pages; page++) {
        pages->failed = page;
        status =
            operation->draw(operation, pages->histograms[page], pages->image, &pages->curves[page]);
    }
    return status;
}

/* Says in `*failed` which page is to blame, if one is. */
static sparsehist_status run_pages(const struct batch *batch, const sparsehist_counter *counter,
                                   uint64_t first, uint32_t count, uint64_t *failed)
{
    const struct operation *operation = batch->operation;
    sparsehist_error *error = operation->error;
    sparsehist_view image = operand_page(batch->source, first);
    struct pages pages = {&image, .block = block_of_pages(batch, NULL, first, count)};
    sparsehist_status status = counter_count_pages(counter, &pages.block, pages.histograms, error);
    if (!status)
        status = (operation->draw_pages ? operation->draw_pages : draw_each)(operation, &pages);
    const struct mapping *mappings[BLOCK_MAX_PAGES];
    for (uint32_t page = 0; !status && page < count; page++)
        mappings[page] = &pages.curves[page]->mapping;
    struct block block = block_of_pages(batch, batch->destination, first, count);
    if (!status)
        status =
            dispatch_map(operation->context, mappings, &block, batch->source->view.pixels, error);

    for (uint32_t page = 0; page < count; page++) {
        sparsehist_histogram_free(pages.histograms[page]);
        sparsehist_curve_free(pages.curves[page]);
    }
    *failed = first + pages.failed;
    return status;
}

static uint64_t most_pages_a_group(const struct batch *batch, uint64_t page_pixels)
{
    const struct operation *operation = batch->operation;
    const struct format *format = &batch->source->view.format;
    uint64_t most = operation->context->options.block_pixels / page_pixels;
    if (most == 0)
        return 0;
    uint64_t entries =
        type_bits(format->type) <= 16 ? type_last_key(format->type) + 1 : page_pixels;
    if (operation->tile_bins)
        entries += operation->tile_bins(operation, &batch->source->given);
    uint64_t affordable = MOST_BYTES_A_GROUP / (entries * format->channels * BYTES_AN_ENTRY);
    most = most < affordable ? most : affordable;
    return most < BLOCK_MAX_PAGES ? most : BLOCK_MAX_PAGES;
}

/* Leaves to work() the pages that cannot share a block. */
static void run_on_card(struct batch *batch)
{
    const struct operation *operation = batch->operation;
    sparsehist_context *context = operation->context;
    uint64_t page_pixels = batch->source->view.pixels / batch->pages;
    uint64_t most = most_pages_a_group(batch, page_pixels);
    uint64_t first = 0;
    uint64_t failed = 0;
    sparsehist_counter *counter;
    sparsehist_status status =
        sparsehist_counter_new_for_curve(context, &batch->source->given, operation->kind,
                                         &operation->options, &counter, operation->error);
    while (!status && most > 1 && first < batch->pages) {
        uint32_t count = (uint32_t)(batch->pages - first < most ? batch->pages - first : most);
        context->card_was_full = false;
        status = run_pages(batch, counter, first, count, &failed);
        if (context->card_was_full) {
            status = SPARSEHIST_OK;
            most = count / 2;
        } else if (!status) {
            first += count;
            uint64_t done = operation_work(operation, count * page_pixels);
            status = context_tell_progress(context, done, done, operation->error);
        }
    }
    sparsehist_counter_free(counter);
    batch->next_page = first;
    if (status)
        note_failure(batch, failed, operation->error);
    work(batch, 0);
}

sparsehist_status operation_on_batch(const struct operation *operation,
                                     const struct operand *source,
                                     const struct operand *destination)
{
    uint64_t pages = source->view.extents[2];
    struct batch batch = {
        operation,           source, destination, pages, .lock = PTHREAD_MUTEX_INITIALIZER,
        .failed_page = pages};
    if (context_requires_cuda(operation->context, &source->view, &destination->view))
        run_on_card(&batch);
    else
        run_on_threads(&batch);

    if (batch.failure.status == SPARSEHIST_ERROR_NEGATIVE)
        return FAIL(operation->error, SPARSEHIST_ERROR_NEGATIVE, "at index %" PRIu64 ": %s",
                    batch.failed_page, batch.failure.message);
    return batch.failure.status ? error_forward(operation->error, &batch.failure) : SPARSEHIST_OK;
}
