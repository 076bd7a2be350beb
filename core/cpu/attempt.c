#include "attempt.h"

#include "parallel.h"
#include "tally.h"

#include <stdlib.h>

#define LEAST_PIXELS_A_WORKER ((uint64_t)1 << 18)

struct job {
    struct attempt attempt;
    share_counter *count;
    const struct block *block;
    uint32_t worker_count;
    struct tally tallies[];
};

static void count_share(void *shared, uint32_t index)
{
    struct job *job = shared;
    struct tally tally = {0};
    if (!job->count(&job->attempt, share_of_block(job->block, index, job->worker_count), &tally))
        atomic_store(&job->attempt.abandoned, true);
    job->tallies[index] = tally;
}

bool attempt_count(const struct cpu *cpu, share_counter *count, const struct key_recipe *recipe,
                   const struct block *block, struct tally *tally)
{
    uint32_t workers = workers_for(cpu->threads, block_pixels(block), LEAST_PIXELS_A_WORKER);
    struct job *job = calloc(1, sizeof *job + workers * sizeof *job->tallies);
    if (!job)
        return false;
    job->attempt.kernels = cpu->kernels;
    job->attempt.recipe = recipe;
    job->count = count;
    job->block = block;
    job->worker_count = workers;
    run_in_parallel(workers, count_share, job);

    bool counted = !atomic_load(&job->attempt.abandoned);
    *tally = job->tallies[0];
    for (uint32_t w = 1; w < workers; w++) {
        counted = counted && tally_add(tally, &job->tallies[w], NULL) == SPARSEHIST_OK;
        tally_free(&job->tallies[w]);
    }
    if (!counted)
        tally_free(tally);
    free(job);
    return counted;
}
