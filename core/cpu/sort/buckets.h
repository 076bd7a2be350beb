/* Partitioning keys into buckets of ascending ranges, in one pass and without knowing their sizes.
 */
#ifndef SPARSEHIST_CPU_SORT_BUCKETS_H
#define SPARSEHIST_CPU_SORT_BUCKETS_H

#include "cpu/simd/kernels.h"

/* Beyond this the buckets' open cache lines crowd each other out. */
#define MAX_BUCKETS 1024

#define SLOT_BITS 14

/* Which bucket takes a key. The keys of `range` are cut into equal slots, far more than there
 * are buckets; keys outside them belong to the first or the last. */
struct boundaries {
    uint32_t bucket_count;
    struct key_range range;
    unsigned shift;
    uint16_t bucket_of_slot[1 << SLOT_BITS];
};

/* Boundaries that would share the keys of `sample` evenly. */
void boundaries_fit(struct boundaries *boundaries, uint32_t bucket_count,
                    const struct key_counts *sample);

/* One thread's keys. A bucket is a chain of pages from one pool. */
struct buckets {
    const struct kernels *kernels;
    unsigned key_bytes;
    void *memory;
    uint8_t *pages;
    uint32_t pages_used;
    uint32_t *earlier_page;        /* for each page, the one before it in its bucket */
    uint8_t *cursors[MAX_BUCKETS]; /* where the next key goes; never at a page's end */
    uint32_t full_pages[MAX_BUCKETS];
};

/* False if memory is short. Free the buckets either way. */
bool buckets_start(struct buckets *buckets, const struct kernels *kernels, uint32_t bucket_count,
                   unsigned key_bytes, size_t max_keys);
void buckets_add(struct buckets *buckets, const struct boundaries *boundaries, const void *keys,
                 size_t count);
size_t buckets_size(const struct buckets *buckets, uint32_t bucket);

/* Copies a bucket's keys out, and returns how many. */
size_t buckets_copy(const struct buckets *buckets, uint32_t bucket, uint8_t *keys);
void buckets_free(struct buckets *buckets);

#endif
