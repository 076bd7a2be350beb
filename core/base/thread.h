/* Starting a helper for a millisecond or two of work. */
#ifndef SPARSEHIST_BASE_THREAD_H
#define SPARSEHIST_BASE_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/* Must stay in place until it is joined. */
struct thread {
    pthread_t id;
    void (*run)(void *data);
    void *data;
    cpu_set_t allowed; /* empty if it was not moved */
};

/* False if the system refuses. */
bool thread_start(struct thread *thread, void (*run)(void *data), void *data);
void thread_join(struct thread *thread);

#endif
