/* The numbers that affect speed alone. They follow from the hardware's documented limits; none has
 * been measured on a GPU. */
#ifndef SPARSEHIST_CUDA_TUNING_H
#define SPARSEHIST_CUDA_TUNING_H

#include <cstddef>

constexpr unsigned THREADS_PER_BLOCK = 256;

/* Enough to fill a multiprocessor. More blocks would only add tables and summaries to merge. */
constexpr unsigned BLOCKS_PER_MULTIPROCESSOR = 8;

/* As many as fit beside their tables in the 228 KiB of a large multiprocessor. */
constexpr unsigned BLOCKS_WITH_TABLES = 6;

/* Spreads a thread's start and its final atomics over several pixels, in small images too. */
constexpr unsigned MIN_PIXELS_PER_THREAD = 8;

/* 32 KiB of counters: two thread blocks fit in the 64 KiB of the smallest multiprocessor. */
constexpr unsigned SHARED_TABLE_ENTRIES = 8192;

/* An image, a histogram or a curve is kept on the GPU between passes if it takes no more than this
 * share of what is free. */
constexpr size_t KEPT_MEMORY_DIVISOR = 4;

/* Large enough to hide the start of a copy, small enough to stay in the host's cache. */
constexpr size_t STAGING_CHUNK_BYTES = size_t{1} << 20;

#endif
