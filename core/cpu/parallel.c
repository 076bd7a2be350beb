#include "parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

struct thread {
    pthread_t id;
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

static void *run_thread(void *argument)
{
    const struct thread *thread = argument;
    thread->task(thread->shared, thread->worker);
    return NULL;
}

void run_in_parallel(uint32_t workers, void (*task)(void *shared, uint32_t worker), void *shared)
{
    struct thread threads[MOST_WORKERS];
    for (uint32_t i = 1; i < workers; i++) {
        threads[i] = (struct thread){.task = task, .shared = shared, .worker = i};
        threads[i].started = pthread_create(&threads[i].id, NULL, run_thread, &threads[i]) == 0;
    }
    task(shared, 0);
    for (uint32_t i = 1; i < workers; i++) {
        if (threads[i].started)
            (void)pthread_join(threads[i].id, NULL);
        else
            task(shared, i);
    }
}
