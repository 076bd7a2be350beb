#include "crew.h"

#include <math.h>

#include "device.h"
#include "memory_limit.h"
#include "stopwatch.h"

bool crew_open(struct crew *crew, struct worker *first, const struct options *options,
               struct failure *failure)
{
    *crew = (struct crew){
        .options = options,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_changed = PTHREAD_COND_INITIALIZER,
        .memory_limit =
            min_u64(options->max_memory ? options->max_memory : memory_available(), PTRDIFF_MAX),
        .is_on_card = options->device == SPARSEHIST_DEVICE_CUDA ||
                      options->algorithm == SPARSEHIST_ALGORITHM_PAPER,
        .card_lock = PTHREAD_MUTEX_INITIALIZER,
        .progress.lock = PTHREAD_MUTEX_INITIALIZER,
    };
    double start = seconds_now();
    if (!device_open(options, &crew->context, failure))
        return false;
    crew->starting_time = seconds_now() - start;
    crew->threads = sparsehist_context_report(crew->context)->threads;
    crew->spare_threads = crew->threads - 1;
    *first = (struct worker){crew, .context = crew->context};
    return true;
}

void crew_close(struct crew *crew)
{
    sparsehist_context_free(crew->context);
    crew->context = NULL;
}

void crew_lend_thread(struct crew *crew)
{
    crew->spare_threads++;
    if (crew->waiting_for_threads > 0)
        pthread_cond_broadcast(&crew->has_changed);
}

void crew_take_thread(struct crew *crew)
{
    crew->waiting_for_threads++;
    while (crew->spare_threads == 0)
        pthread_cond_wait(&crew->has_changed, &crew->lock);
    crew->waiting_for_threads--;
    crew->spare_threads--;
}

bool worker_join(struct worker *worker, struct crew *crew)
{
    struct failure unheard = {0};
    *worker = (struct worker){crew, .context = crew->context};
    if (!crew->is_on_card && !device_open(crew->options, &worker->context, &unheard))
        return false;
    pthread_mutex_lock(&crew->lock);
    crew_take_thread(crew);
    pthread_mutex_unlock(&crew->lock);
    return true;
}

void worker_leave(struct worker *worker)
{
    struct crew *crew = worker->crew;
    if (worker->context != crew->context)
        sparsehist_context_free(worker->context);
    pthread_mutex_lock(&crew->lock);
    crew_lend_thread(crew);
    pthread_mutex_unlock(&crew->lock);
}

static bool has_room(const struct crew *crew, uint64_t bytes)
{
    return crew->memory_taken == 0 || crew->memory_taken + bytes <= crew->memory_limit;
}

void worker_take_memory(struct worker *worker, uint64_t bytes)
{
    struct crew *crew = worker->crew;
    pthread_mutex_lock(&crew->lock);
    bool waits = worker->memory == 0 && !has_room(crew, bytes);
    if (waits)
        crew_lend_thread(crew);
    while (waits && !has_room(crew, bytes))
        pthread_cond_wait(&crew->has_changed, &crew->lock);
    crew->memory_taken += bytes;
    worker->memory += bytes;
    if (waits)
        crew_take_thread(crew);
    pthread_mutex_unlock(&crew->lock);
}

void worker_return_memory(struct worker *worker, uint64_t bytes)
{
    struct crew *crew = worker->crew;
    pthread_mutex_lock(&crew->lock);
    crew->memory_taken -= bytes;
    worker->memory -= bytes;
    pthread_cond_broadcast(&crew->has_changed);
    pthread_mutex_unlock(&crew->lock);
}

uint32_t crew_borrow_threads(struct crew *crew, uint32_t most)
{
    pthread_mutex_lock(&crew->lock);
    uint32_t count = crew->waiting_for_threads    ? 0
                     : crew->spare_threads < most ? crew->spare_threads
                                                  : most;
    crew->spare_threads -= count;
    pthread_mutex_unlock(&crew->lock);
    return count;
}

void crew_return_threads(struct crew *crew, uint32_t count)
{
    pthread_mutex_lock(&crew->lock);
    for (; count > 0; count--)
        crew_lend_thread(crew);
    pthread_mutex_unlock(&crew->lock);
}

void worker_enter(struct worker *worker)
{
    struct crew *crew = worker->crew;
    if (crew->is_on_card) {
        pthread_mutex_lock(&crew->card_lock);
        return;
    }
    worker->borrowed_threads = crew_borrow_threads(crew, UINT32_MAX);
    sparsehist_context_limit_threads(worker->context, 1 + worker->borrowed_threads);
}

sparsehist_status worker_exit(struct worker *worker, sparsehist_status status)
{
    struct crew *crew = worker->crew;
    if (crew->is_on_card)
        pthread_mutex_unlock(&crew->card_lock);
    else if (worker->borrowed_threads > 0)
        crew_return_threads(crew, worker->borrowed_threads);
    return status;
}

void worker_tell_progress(struct worker *worker, double share, uint64_t pixels)
{
    double work = fmin(share * worker->work, worker->work_left);
    worker->work_left -= work;
    progress_add(&worker->crew->progress, (struct steps_done){work, 0, pixels});
}
