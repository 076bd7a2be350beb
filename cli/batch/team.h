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

struct memory {
    uint64_t total;         /* the machine's, or less if the control group or `ulimit` allow less */
    uint64_t address_space; /* that `ulimit` leaves; UINT64_MAX if it sets no limit */
};

struct team {
    struct executor executor; /* of the spare threads; the first member */
    const struct options *options;
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    uint32_t spare_threads;
    uint32_t waiting_for_threads;

    struct memory memory;
    uint64_t memory_taken; /* for pixels */
    uint64_t footprint;    /* all that the files at work may come to need, by a generous estimate */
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
    uint64_t overhead; /* that its file is expected to need beside pixels */
    double work_left;  /* of its file, for the progress bar */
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

void worker_start_file(struct worker *worker);

/* Adds to the overhead, which counts while the worker holds memory. Call it before that. */
void worker_expect_overhead(struct worker *worker, uint64_t bytes);

/* False if there is one thread, or the file may need the room that more would take. */
bool worker_may_share(const struct worker *worker);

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

enum {
    SMALL_STACK_BYTES = 1 << 20 /* of a thread, where the address space is limited */
};

struct memory memory_available(void);

/* How many of the `wanted` threads there is room for. It also makes them take less of a limited
 * address space. `compression` is the output's, or NULL. */
uint32_t threads_that_fit(struct memory memory, uint32_t wanted, const char *compression);

/* Such as "1.5 GiB". */
struct size_text {
    char text[24];
};
struct size_text size_as_text(uint64_t bytes);

/* From now on a thread keeps about `bytes` of what it frees, at most. By itself the C library lets
 * each keep a whole image's worth. */
void limit_idle_memory(uint64_t bytes);

#endif
