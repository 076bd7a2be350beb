/* Which device and which method do a count. Every choice gives the same histogram. */
#ifndef SPARSEHIST_PLAN_H
#define SPARSEHIST_PLAN_H

#include <sparsehist.h>
#include <stdbool.h>
#include <stdint.h>

#define PLAN_TABLE_BITS 16

enum method {
    METHOD_TABLE, /* a counter for each possible key, then drop the zeros */
    METHOD_SORT,  /* sort the keys, then measure the runs */
    METHOD_PAPER, /* the same, in the published steps */
};

/* For `keys` keys that differ in no more than `varying_bits` bits. */
static inline enum method plan_method(sparsehist_algorithm algorithm, unsigned varying_bits,
                                      uint64_t keys)
{
    if (algorithm == SPARSEHIST_ALGORITHM_PAPER)
        return METHOD_PAPER;
    if (algorithm == SPARSEHIST_ALGORITHM_SPARSE || varying_bits > PLAN_TABLE_BITS)
        return METHOD_SORT;
    /* Clearing and scanning 64 counters costs about as much as sorting one key. */
    return keys >= ((uint64_t)1 << varying_bits) / 64 ? METHOD_TABLE : METHOD_SORT;
}

/* Whether SPARSEHIST_DEVICE_AUTO should start CUDA for a view. An estimate, not a measurement:
 * starting takes up to half a second and the bus is slower than a CPU's table, so only the sort
 * of some 130 million wide keys is sure to repay it. */
static inline bool plan_prefers_cuda(unsigned key_bits, uint64_t keys)
{
    return key_bits >= 32 && keys >= (uint64_t)1 << 27;
}

#endif
