/* Linux often queues a new thread behind its parent, and moves it only when such short work is
 * over. So it is born on any other core, and is free from then on. */
#include "base/thread.h"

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
