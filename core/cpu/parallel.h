/* Threads are made and joined within a call: a resident pool would hang in a forked child. */
#ifndef SPARSEHIST_CPU_PARALLEL_H
#define SPARSEHIST_CPU_PARALLEL_H

#include <stdint.h>

#define MOST_WORKERS 256

uint32_t usable_cores(void);

/* How many of `threads` to use, if each needs `least_share` of the work to repay its start. */
static inline uint32_t workers_for(uint32_t threads, uint64_t work, uint64_t least_share)
{
    uint64_t shares = work / least_share;
    if (shares == 0)
        return 1;
    return shares < threads ? (uint32_t)shares : threads;
}

/* Runs task(shared, 0) to task(shared, workers - 1) side by side. The calling thread takes over
 * any that the system refuses a thread for. */
void run_in_parallel(uint32_t workers, void (*task)(void *shared, uint32_t worker), void *shared);

#endif
