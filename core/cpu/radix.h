/* Sorting keys of 4 or 8 bytes by their digits. `range` holds every key. */
#ifndef SPARSEHIST_CPU_RADIX_H
#define SPARSEHIST_CPU_RADIX_H

#include "kernels.h"

/* As many as fit a core's own cache twice over. */
#define RADIX_MOST_KEYS ((size_t)1 << 16)

/* A scatter chooses the places of this many keys, and then writes them. Done in one loop, each
 * cursor's load would wait to learn where the last key went, which takes twice as long. */
#define SCATTER_BATCH 256

/* Sorts in place. `spare` has room for as many keys. */
void radix_sort(unsigned key_bytes, void *keys, void *spare, size_t count, struct key_range range);

/* Copies any number of keys to `parts`, ordered by the top `bits` bits of their place in the range,
 * and notes where each of the 2^bits parts ends. */
void radix_split(unsigned key_bytes, const void *keys, void *parts, size_t count,
                 struct key_range range, unsigned bits, uint32_t *ends);

#endif
