#include "share.h"

#include <stdatomic.h>

#include "crew.h"

enum {
    MOST_HELPERS = 63
};

struct tasks {
    void (*run)(void *data, size_t index);
    void *data;
    size_t count;
    atomic_size_t next;
};

static void *take_tasks(void *shared)
{
    struct tasks *tasks = shared;
    for (size_t index; (index = atomic_fetch_add(&tasks->next, 1)) < tasks->count;)
        tasks->run(tasks->data, index);
    return NULL;
}

void worker_share(struct worker *worker, size_t count, void (*task)(void *data, size_t index),
                  void *data)
{
    if (count == 0)
        return;
    struct tasks tasks = {task, data, count, 1};
    uint32_t wanted = count - 1 < MOST_HELPERS ? (uint32_t)count - 1 : MOST_HELPERS;
    uint32_t borrowed = worker && wanted > 0 ? crew_borrow_threads(worker->crew, wanted) : 0;
    pthread_t helpers[MOST_HELPERS];
    uint32_t started = 0;
    while (started < borrowed && pthread_create(&helpers[started], NULL, take_tasks, &tasks) == 0)
        started++;
    task(data, 0);
    take_tasks(&tasks);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    if (borrowed > 0)
        crew_return_threads(worker->crew, borrowed);
}
