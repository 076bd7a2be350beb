#include "share.h"

#include <stdatomic.h>

#include "base/thread.h"
#include "crew.h"
#include "image.h"

enum {
    MAX_HELPERS = 63
};

struct tasks {
    struct team *team;
    void (*run)(void *data, size_t index);
    void *data;
    size_t count;
    atomic_size_t next;
    atomic_bool is_done[MAX_TASKS];
    struct thread helpers[MAX_HELPERS];
    uint32_t helper_count;
};

uint32_t worker_threads(const struct worker *worker)
{
    return worker ? worker->team->threads : 1;
}

uint64_t worker_memory_limit(const struct worker *worker)
{
    return worker ? worker->team->memory_limit : 0;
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
    team_return_threads(tasks->team, 1);
}

static void start_helpers(struct tasks *tasks)
{
    size_t taken = atomic_load(&tasks->next) + tasks->helper_count;
    if (!tasks->team || taken >= tasks->count)
        return;
    uint32_t idle = team_borrow_threads(
        tasks->team, (uint32_t)min_u64(tasks->count - taken, MAX_HELPERS - tasks->helper_count));
    for (; idle > 0 && thread_start(&tasks->helpers[tasks->helper_count], help, tasks); idle--)
        tasks->helper_count++;
    if (idle > 0)
        team_return_threads(tasks->team, idle);
}

bool worker_share_in_order(struct worker *worker, size_t count,
                           void (*task)(void *data, size_t index),
                           bool (*collect)(void *data, size_t index), void *data)
{
    struct tasks tasks = {worker ? worker->team : NULL, task, data, count, .next = 1};
    size_t collected = collect ? 0 : count;
    bool is_valid = true;
    for (size_t index = 0; is_valid && index < count; index = atomic_fetch_add(&tasks.next, 1)) {
        start_helpers(&tasks);
        run_task(&tasks, index);
        while (is_valid && collected < count && atomic_load(&tasks.is_done[collected]))
            is_valid = collect(data, collected++);
    }
    atomic_store(&tasks.next, count);
    while (tasks.helper_count > 0)
        thread_join(&tasks.helpers[--tasks.helper_count]);
    while (is_valid && collected < count)
        is_valid = collect(data, collected++);
    return is_valid;
}

void worker_share(struct worker *worker, size_t count, void (*task)(void *data, size_t index),
                  void *data)
{
    worker_share_in_order(worker, count, task, NULL, data);
}
