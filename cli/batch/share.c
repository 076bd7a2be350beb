#include "share.h"

#include <stdatomic.h>

#include "base/thread.h"
#include "crew.h"
#include "image.h"

enum {
    MOST_HELPERS = 63
};

struct tasks {
    struct crew *crew;
    void (*run)(void *data, size_t index);
    void *data;
    size_t count;
    atomic_size_t next;
    atomic_bool is_done[MOST_TASKS];
    struct thread helpers[MOST_HELPERS];
    uint32_t helper_count;
};

uint32_t worker_threads(const struct worker *worker)
{
    return worker ? worker->crew->threads : 1;
}

uint64_t worker_memory_limit(const struct worker *worker)
{
    return worker ? worker->crew->memory_limit : 0;
}

static void run_task(struct tasks *tasks, size_t index)
{
    tasks->run(tasks->data, index);
    atomic_store(&tasks->is_done[index], true);
}

/* It goes back at once, as the task on the calling thread may have a use for it. */
static void help(void *shared)
{
    struct tasks *tasks = shared;
    for (size_t index; (index = atomic_fetch_add(&tasks->next, 1)) < tasks->count;)
        run_task(tasks, index);
    crew_return_threads(tasks->crew, 1);
}

static void hire_helpers(struct tasks *tasks)
{
    size_t taken = atomic_load(&tasks->next) + tasks->helper_count;
    if (!tasks->crew || taken >= tasks->count)
        return;
    uint32_t idle = crew_borrow_threads(
        tasks->crew, (uint32_t)min_u64(tasks->count - taken, MOST_HELPERS - tasks->helper_count));
    for (; idle > 0 && thread_start(&tasks->helpers[tasks->helper_count], help, tasks); idle--)
        tasks->helper_count++;
    if (idle > 0)
        crew_return_threads(tasks->crew, idle);
}

bool worker_share_in_order(struct worker *worker, size_t count,
                           void (*task)(void *data, size_t index),
                           bool (*collect)(void *data, size_t index), void *data)
{
    struct tasks tasks = {worker ? worker->crew : NULL, task, data, count, .next = 1};
    size_t collected = collect ? 0 : count;
    bool is_sound = true;
    for (size_t index = 0; is_sound && index < count; index = atomic_fetch_add(&tasks.next, 1)) {
        hire_helpers(&tasks);
        run_task(&tasks, index);
        while (is_sound && collected < count && atomic_load(&tasks.is_done[collected]))
            is_sound = collect(data, collected++);
    }
    atomic_store(&tasks.next, count);
    while (tasks.helper_count > 0)
        thread_join(&tasks.helpers[--tasks.helper_count]);
    while (is_sound && collected < count)
        is_sound = collect(data, collected++);
    return is_sound;
}

void worker_share(struct worker *worker, size_t count, void (*task)(void *data, size_t index),
                  void *data)
{
    worker_share_in_order(worker, count, task, NULL, data);
}
