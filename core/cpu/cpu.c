#include "cpu.h"

#include "attempt.h"
#include "base/error.h"
#include "parallel.h"
#include "radix.h"
#include "span.h"

sparsehist_status cpu_start(struct cpu *cpu, uint32_t threads, sparsehist_error *error)
{
    cpu->threads = threads ? threads : usable_cores();
    if (cpu->threads > MOST_WORKERS)
        cpu->threads = MOST_WORKERS;
    return kernels_choose(&cpu->kernels, error);
}

static bool count_narrow(const struct cpu *cpu, const struct count_job *job,
                         const struct block *block, struct tally *tallies)
{
    for (uint32_t i = 0; i < job->recipe_count; i += TABLES_AT_ONCE) {
        uint32_t left = job->recipe_count - i;
        if (!count_in_tables(cpu, &job->recipes[i], left < TABLES_AT_ONCE ? left : TABLES_AT_ONCE,
                             block, &tallies[i]))
            return false;
    }
    return true;
}

static bool count_wide(const struct cpu *cpu, const struct count_job *job,
                       const struct block *block, struct tally *tallies, enum method *method)
{
    /* A block that is sorted in one piece finds close keys by itself. */
    bool attempts =
        job->algorithm == SPARSEHIST_ALGORITHM_AUTO && block_pixels(block) > RADIX_MOST_KEYS;
    share_counter *quickest = key_bits(job->recipes) == 24 ? count_in_cube : count_in_window;
    for (uint32_t i = 0; i < job->recipe_count; i++) {
        if (attempts && attempt_count(cpu, quickest, &job->recipes[i], block, &tallies[i]))
            *method = i == 0 ? METHOD_TABLE : *method;
        else if (!count_by_sorting(cpu, &job->recipes[i], block, &tallies[i]))
            return false;
    }
    return true;
}

static sparsehist_status cpu_count(void *state, const struct count_job *job,
                                   const struct block *block, struct tally *tallies,
                                   enum method *method, sparsehist_error *error)
{
    *method = plan_method(job->algorithm, key_bits(job->recipes), block_pixels(block));
    bool counted = *method == METHOD_TABLE ? count_narrow(state, job, block, tallies)
                                           : count_wide(state, job, block, tallies, method);
    return counted ? SPARSEHIST_OK : FAIL_MEMORY(error);
}

static sparsehist_status cpu_map(void *state, const struct mapping *const *mappings,
                                 const struct block *block, sparsehist_error *error)
{
    (void)error;
    map_block(state, mappings[0], block);
    return SPARSEHIST_OK;
}

const struct backend cpu_backend = {cpu_count, cpu_map, count_in_tiles, pair_codes, NULL};
