/* Sharing a file's work with the threads that its run can spare. `worker` may be NULL. Only what
 * runs on the calling thread may touch the worker's failure. */
#ifndef CLI_SHARE_H
#define CLI_SHARE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct worker;

enum {
    MAX_TASKS = 256
};

/* Of the whole run. */
uint32_t worker_threads(const struct worker *worker);
uint64_t worker_memory_limit(const struct worker *worker);

/* Runs task(data, 0) on the calling thread, and the rest of `count` on any. */
void worker_share(struct worker *worker, size_t count, void (*task)(void *data, size_t index),
                  void *data);

/* The same, and between its own tasks the calling thread collects those that are done, in order.
 * Stops, and returns false, when that fails. */
bool worker_share_in_order(struct worker *worker, size_t count,
                           void (*task)(void *data, size_t index),
                           bool (*collect)(void *data, size_t index), void *data);

#endif
