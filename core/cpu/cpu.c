#include "cpu.h"

#include "error.h"
#include "parallel.h"
#include "span.h"

sparsehist_status cpu_start(struct cpu *cpu, uint32_t threads, sparsehist_error *error)
{
    cpu->threads = threads ? threads : usable_cores();
    if (cpu->threads > MOST_WORKERS)
        cpu->threads = MOST_WORKERS;
    return kernels_choose(&cpu->kernels, error);
}

static sparsehist_status cpu_count(void *state, const struct count_job *job,
                                   const struct block *block, struct tally *tallies,
                                   enum method *method, sparsehist_error *error)
{
    *method = plan_method(job->algorithm, key_bits(job->recipes), block_pixels(block));
    uint32_t at_once = *method == METHOD_TABLE ? TABLES_AT_ONCE : 1;
    for (uint32_t i = 0; i < job->recipe_count; i += at_once) {
        uint32_t left = job->recipe_count - i;
        bool counted = *method == METHOD_TABLE
                           ? count_in_tables(state, &job->recipes[i],
                                             left < at_once ? left : at_once, block, &tallies[i])
                           : count_by_sorting(state, &job->recipes[i], block, &tallies[i]);
        if (!counted)
            return FAIL_MEMORY(error);
    }
    return SPARSEHIST_OK;
}

static sparsehist_status cpu_map(void *state, const struct mapping *mapping,
                                 const struct block *block, sparsehist_error *error)
{
    (void)error;
    map_block(state, mapping, block);
    return SPARSEHIST_OK;
}

const struct backend cpu_backend = {cpu_count, cpu_map};
