/* Counting packed 8-bit samples two at a time: an increment costs the same whatever it counts. */
#ifndef SPARSEHIST_CPU_PAIRS_H
#define SPARSEHIST_CPU_PAIRS_H

#include <stddef.h>
#include <stdint.h>

#define PAIRS_MOST_CHANNELS 4

/* Pixels are taken this many at a time. */
#define PAIRS_STRIDE 32

/* How many counters the pairs of an image need. */
size_t pairs_size(unsigned channels);

/* `count` is a multiple of PAIRS_STRIDE. */
void pairs_add(uint32_t *pairs, unsigned channels, const uint8_t *pixels, size_t count);

/* Adds what the pairs say of one channel to its 256 counters. */
void pairs_fold(const uint32_t *pairs, unsigned channels, unsigned channel, uint32_t *counters);

#endif
