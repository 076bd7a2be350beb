/* Starting a helper for a millisecond or two of work. */
#ifndef SPARSEHIST_BASE_THREAD_H
#define SPARSEHIST_BASE_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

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

/* Threads are made and joined within a call: a resident pool would hang in a forked child. */

#define MAX_WORKERS 256

uint32_t usable_cores(void);

/* How many of `threads` to use, if each needs `min_share` of the work to repay its start. */
static inline uint32_t workers_for(uint32_t threads, uint64_t work, uint64_t min_share)
{
    uint64_t shares = work / min_share;
    if (shares == 0)
        return 1;
    return shares < threads ? (uint32_t)shares : threads;
}

/* Runs task(shared, 0) to task(shared, workers - 1) side by side. The calling thread takes over
 * any that the system refuses a thread for. */
void run_in_parallel(uint32_t workers, void (*task)(void *shared, uint32_t worker), void *shared);

#endif
