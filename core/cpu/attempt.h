/* A way of counting wide keys that suits only some data, and gives up when it meets other. Each
 * thread tries its share of a block, and the tallies are added. */
#ifndef SPARSEHIST_CPU_ATTEMPT_H
#define SPARSEHIST_CPU_ATTEMPT_H

#include "cpu.h"
#include "span.h"

#include <stdatomic.h>

struct attempt {
    const struct kernels *kernels;
    const struct key_recipe *recipe;
    atomic_bool abandoned; /* by any thread, so that the others need not go on */
};

/* False if the keys do not suit it, or memory is short. The tally is then still to be freed. */
typedef bool share_counter(struct attempt *attempt, struct share share, struct tally *tally);

share_counter count_in_window; /* keys that lie close together */
share_counter count_in_cube;   /* 24-bit colours that fill a small part of all */

/* False, with `tally` empty, if any thread gave up. */
bool attempt_count(const struct cpu *cpu, share_counter *count, const struct key_recipe *recipe,
                   const struct block *block, struct tally *tally);

#endif
