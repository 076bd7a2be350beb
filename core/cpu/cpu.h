/* The CPU back end. */
#ifndef SPARSEHIST_CPU_H
#define SPARSEHIST_CPU_H

#include "backend.h"
#include "kernels.h"

struct cpu {
    const struct kernels *kernels;
    uint32_t threads;
};

/* `threads` of 0 is one for each core that the process may use. */
sparsehist_status cpu_start(struct cpu *cpu, uint32_t threads, sparsehist_error *error);

/* Its state is a struct cpu. */
extern const struct backend cpu_backend;

/* Bounds the tables that a thread holds at once. */
#define TABLES_AT_ONCE 4

/* The two ways to count that always work; attempt.h has others. False means that memory is short.
 */
bool count_in_tables(const struct cpu *cpu, const struct key_recipe *recipes, uint32_t recipe_count,
                     const struct block *block, struct tally *tallies);
bool count_by_sorting(const struct cpu *cpu, const struct key_recipe *recipe,
                      const struct block *block, struct tally *tally);

void map_block(const struct cpu *cpu, const struct mapping *mapping, const struct block *block);

/* As in struct backend. */
sparsehist_status count_in_tiles(void *state, const struct tile_job *job, const struct block *block,
                                 sparsehist_error *error);
sparsehist_status pair_codes(void *state, const struct pair_job *job, const struct block blocks[2],
                             uint64_t *count, sparsehist_error *error);

#endif
