#include "parallel.h"

#include "base/thread.h"

#include <stdlib.h>
#include <unistd.h>

struct helper {
    struct thread thread;
    void (*task)(void *shared, uint32_t worker);
    void *shared;
    uint32_t worker;
    bool started;
};

uint32_t usable_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (uint32_t)CPU_COUNT(&allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (uint32_t)online : 1;
}

static void help(void *data)
{
    const struct helper *helper = data;
    helper->task(helper->shared, helper->worker);
}

void run_in_parallel(uint32_t workers, void (*task)(void *shared, uint32_t worker), void *shared)
{
    struct helper *helpers = workers > 1 ? malloc(workers * sizeof *helpers) : NULL;
    for (uint32_t i = 1; helpers && i < workers; i++) {
        helpers[i] = (struct helper){.task = task, .shared = shared, .worker = i};
        helpers[i].started = thread_start(&helpers[i].thread, help, &helpers[i]);
    }
    task(shared, 0);
    for (uint32_t i = 1; i < workers; i++) {
        if (helpers && helpers[i].started)
            thread_join(&helpers[i].thread);
        else
            task(shared, i);
    }
    free(helpers);
}
