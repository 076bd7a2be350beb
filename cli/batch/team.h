/* What the files of a run share: threads, memory and the GPU.
 *
 * Each worker has a file and one of the run's threads. The threads of workers that are waiting or
 * have none to do are spare, and a worker borrows them for a call of the library. So small files
 * run in parallel, and a large one that is left alone, or that fills the memory, gets every core.
 */
#ifndef CLI_BATCH_TEAM_H
#define CLI_BATCH_TEAM_H

#include "io/executor.h"
#include "options/options.h"
#include "report/progress.h"

struct team {
    struct executor executor; /* of the spare threads; the first member */
    const struct options *options;
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    uint32_t spare_threads;
    uint32_t waiting_for_threads;

    uint64_t memory_taken;
    sparsehist_context *context; /* the first worker's, and on a GPU that of all */
    double starting_time;
    bool is_on_gpu;
    pthread_mutex_t gpu_lock;
    struct progress progress;
};

struct worker {
    struct team *team;
    sparsehist_context *context;
    uint32_t borrowed_threads;
    uint64_t memory;
    double work_left; /* of its file, for the progress bar */
    double work;
};

/* Starts the device. The calling thread is the first worker. Call team_close() in any case. */
bool team_open(struct team *team, struct worker *first, const struct options *options,
               struct failure *failure);
void team_close(struct team *team);

/* For the other workers, on their own threads. False if one cannot start, which is no failure. */
bool worker_join(struct worker *worker, struct team *team);
void worker_leave(struct worker *worker);

/* With the team's lock held: lends the caller's thread, and takes one back. */
void team_lend_thread(struct team *team);
void team_take_thread(struct team *team);

/* Waits until it is free, unless the worker holds some already, which could deadlock. */
void worker_take_memory(struct worker *worker, uint64_t bytes);
void worker_return_memory(struct worker *worker, uint64_t bytes);

/* Around each call that works with the context. The second passes the call's status on. */
void worker_enter(struct worker *worker);
sparsehist_status worker_exit(struct worker *worker, sparsehist_status status);

#define WITH_CONTEXT(worker, call) (worker_enter(worker), worker_exit(worker, call))

/* `share` is of the work on the current file. */
void worker_tell_progress(struct worker *worker, double share, uint64_t pixels);

/* The context for --device, --algorithm and --threads. */
bool device_open(const struct options *options, sparsehist_context **context,
                 struct failure *failure);

/* ---- How much memory there is, and how to say so ---- */

/* The machine's memory, or less if the process's control group or limits allow less. */
uint64_t memory_available(void);

/* Such as "1.5 GiB". */
struct size_text {
    char text[24];
};
struct size_text size_as_text(uint64_t bytes);

/* From now on a thread keeps about `bytes` of what it frees, at most. By itself the C library lets
 * each keep a whole image's worth. */
void limit_idle_memory(uint64_t bytes);

#endif
