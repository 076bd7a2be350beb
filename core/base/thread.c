/* Linux often queues a new thread behind its parent, and moves it only when such short work is
 * over. So it is born on any other core, and is free from then on. */
#include "base/thread.h"

#include <stdlib.h>
#include <unistd.h>

static void *enter(void *argument)
{
    const struct thread *thread = argument;
    if (CPU_COUNT(&thread->allowed) > 0)
        (void)sched_setaffinity(0, sizeof thread->allowed, &thread->allowed);
    thread->run(thread->data);
    return NULL;
}

static bool start_elsewhere(struct thread *thread)
{
#ifdef __GLIBC__
    pthread_attr_t attributes;
    int core = sched_getcpu();
    if (core < 0 || sched_getaffinity(0, sizeof thread->allowed, &thread->allowed) != 0 ||
        CPU_COUNT(&thread->allowed) < 2 || pthread_attr_init(&attributes) != 0)
        return false;
    cpu_set_t others = thread->allowed;
    CPU_CLR(core, &others);
    bool has_started = pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0 &&
                       pthread_create(&thread->id, &attributes, enter, thread) == 0;
    (void)pthread_attr_destroy(&attributes);
    return has_started;
#else
    (void)thread;
    return false;
#endif
}

bool thread_start(struct thread *thread, void (*run)(void *data), void *data)
{
    thread->run = run;
    thread->data = data;
    if (start_elsewhere(thread))
        return true;
    CPU_ZERO(&thread->allowed);
    return pthread_create(&thread->id, NULL, enter, thread) == 0;
}

void thread_join(struct thread *thread)
{
    (void)pthread_join(thread->id, NULL);
}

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
