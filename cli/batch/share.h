/* Sharing a file's work with the threads that its run can spare. */
#ifndef CLI_SHARE_H
#define CLI_SHARE_H

#include <stddef.h>

struct worker;

/* Runs task(data, 0) to task(data, count - 1), some side by side, and task 0 on the calling thread.
 * No other task may touch the worker's failure. `worker` may be NULL. */
void worker_share(struct worker *worker, size_t count, void (*task)(void *data, size_t index),
                  void *data);

#endif
