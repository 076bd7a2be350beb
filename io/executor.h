/* The caller's threads, for decoders and encoders to share their work with. */
#ifndef IO_EXECUTOR_H
#define IO_EXECUTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_TASKS = 256
};

/* Only what runs on the calling thread, task 0 and `collect`, may touch the caller's failure. */
struct tasks {
    size_t count;
    void (*run)(void *data, size_t index);

    /* If not NULL, it takes the tasks that are done, in order. False stops the rest. */
    bool (*collect)(void *data, size_t index);
    void *data;
};

struct executor {
    uint32_t threads;
    uint64_t memory_limit; /* a small part of it may go to keeping the threads busy */
    bool (*execute)(const struct executor *executor, struct tasks tasks);
};

/* Returns once no task runs; false if collecting failed. A NULL executor is the calling thread. */
static inline bool execute(const struct executor *executor, struct tasks tasks)
{
    if (executor)
        return executor->execute(executor, tasks);
    for (size_t index = 0; index < tasks.count; index++) {
        tasks.run(tasks.data, index);
        if (tasks.collect && !tasks.collect(tasks.data, index))
            return false;
    }
    return true;
}

#endif
