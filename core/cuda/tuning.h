/* The numbers that affect speed alone. They follow from the hardware's documented limits; none has
 * been measured on a card. */
#ifndef SPARSEHIST_CUDA_TUNING_H
#define SPARSEHIST_CUDA_TUNING_H

#include <cstddef>

constexpr unsigned THREADS_PER_GROUP = 256;

/* Enough to fill a multiprocessor. More groups would only add tables and summaries to merge. */
constexpr unsigned GROUPS_PER_MULTIPROCESSOR = 8;

/* As many as fit beside their tables in the 228 KiB of a large multiprocessor. */
constexpr unsigned GROUPS_WITH_TABLES = 6;

/* Spreads a thread's start and its final atomics over several pixels, in small images too. */
constexpr unsigned MIN_PIXELS_PER_THREAD = 8;

/* 32 KiB of counters: two groups fit in the 64 KiB of the smallest multiprocessor. */
constexpr unsigned SHARED_TABLE_ENTRIES = 8192;

/* An image is kept on the card between passes if it takes no more than this share of what is free.
 */
constexpr size_t KEPT_IMAGE_DIVISOR = 4;

/* Large enough to hide the start of a copy, small enough to stay in the host's cache. */
constexpr size_t STAGING_CHUNK_BYTES = size_t{1} << 20;

#endif
