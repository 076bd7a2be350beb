/* From an array of keys to their tally, on one thread. */
#ifndef SPARSEHIST_CPU_SORTER_H
#define SPARSEHIST_CPU_SORTER_H

#include "kernels.h"

struct sorter {
    const struct kernels *kernels;
    unsigned key_bytes;
    void *keys;  /* for the caller to fill */
    void *spare; /* as long as `keys` */
    uint32_t *table;
    size_t table_size;
};

/* False if memory is short. Free the sorter either way. */
bool sorter_start(struct sorter *sorter, const struct kernels *kernels, unsigned key_bytes,
                  size_t most_keys);

/* Appends the rows for the first `count` keys. The tally has room for `count + DRAIN_SLACK` more.
 */
void sorter_count(const struct sorter *sorter, size_t count, struct tally *tally);

void sorter_free(struct sorter *sorter);

/* table[key - low]++ for each key. */
void count_keys_from(uint64_t low, unsigned key_bytes, const void *keys, size_t count,
                     uint32_t *table);

#endif
