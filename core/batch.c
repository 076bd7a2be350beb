/* An operation on each page by itself. Small pages cannot use several threads, so they run side by
 * side. */
#include "context.h"
#include "cpu/parallel.h"
#include "error.h"
#include "operation.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#define LARGEST_SMALL_PAGE ((uint64_t)1 << 22) /* pixels */
#define LEAST_SAMPLES_A_WORKER ((uint64_t)1 << 19)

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
        sparsehist_view from = operand_page(batch->source, page);
        sparsehist_view to = operand_page(batch->destination, page);
        if (operation_on_image(&operation, &from, &to))
            note_failure(batch, page, &error);
    }
    if (worker > 0)
        sparsehist_context_free(operation.context);
}

static uint32_t workers_of(const sparsehist_context *context, const struct view *view)
{
    uint64_t pages = view->extents[2];
    if (context_requires_cuda(context) || view->pixels / pages > LARGEST_SMALL_PAGE)
        return 1;
    uint32_t threads = context_threads(context);
    return workers_for(pages < threads ? (uint32_t)pages : threads,
                       view->pixels * view->format.channels, LEAST_SAMPLES_A_WORKER);
}

sparsehist_status operation_on_batch(const struct operation *operation,
                                     const struct operand *source,
                                     const struct operand *destination)
{
    uint64_t pages = source->view.extents[2];
    struct batch batch = {
        operation,           source, destination, pages, .lock = PTHREAD_MUTEX_INITIALIZER,
        .failed_page = pages};
    uint32_t threads = context_threads(operation->context);
    uint32_t workers = workers_of(operation->context, &source->view);
    sparsehist_context_limit_threads(operation->context, workers > 1 ? 1 : threads);
    run_in_parallel(workers, work, &batch);
    sparsehist_context_limit_threads(operation->context, threads);

    if (batch.failure.status == SPARSEHIST_ERROR_NEGATIVE)
        return FAIL(operation->error, SPARSEHIST_ERROR_NEGATIVE, "at index %" PRIu64 ": %s",
                    batch.failed_page, batch.failure.message);
    return batch.failure.status ? error_forward(operation->error, &batch.failure) : SPARSEHIST_OK;
}
