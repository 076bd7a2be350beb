#include "sorter.h"

#include "base/array.h"
#include "base/raw.h"
#include "radix.h"
#include "tally.h"

/* Keys that lie close together are counted without being moved. */
#define LARGEST_TABLE ((size_t)1 << 17)
#define MOST_COUNTERS_A_KEY 8

#define SPLIT_BITS 8

bool sorter_start(struct sorter *sorter, const struct kernels *kernels, unsigned key_bytes,
                  size_t most_keys)
{
    size_t table_size = most_keys * MOST_COUNTERS_A_KEY + 1;
    *sorter = (struct sorter){
        .kernels = kernels,
        .key_bytes = key_bytes,
        .keys = array_new(most_keys, key_bytes),
        .spare = array_new(most_keys, key_bytes),
        .table_size = table_size < LARGEST_TABLE ? table_size : LARGEST_TABLE,
    };
    sorter->table = calloc(sorter->table_size, sizeof *sorter->table);
    return sorter->keys && sorter->spare && sorter->table;
}

void sorter_free(struct sorter *sorter)
{
    free(sorter->keys);
    free(sorter->spare);
    free(sorter->table);
}

SPECIALISED void fill_table(unsigned key_bytes, const void *keys, size_t count, uint64_t low,
                            uint32_t *table)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        table[raw_get(key_bytes, keys, i) - low]++;
}

void count_keys_from(uint64_t low, unsigned key_bytes, const void *keys, size_t count,
                     uint32_t *table)
{
    if (key_bytes == 4)
        fill_table(4, keys, count, low, table);
    else
        fill_table(8, keys, count, low, table);
}

/* Keeps the boundaries and takes their differences. `ends` has room for `count`. */
SPECIALISED void measure_runs(unsigned key_bytes, const void *sorted, size_t count, uint32_t *ends,
                              struct tally *tally)
{
    /* Every key writes an end, and only a true one moves on: there is no branch to mispredict. */
    size_t runs = 0;
#pragma GCC unroll 4
    for (size_t i = 1; i < count; i++) {
        ends[runs] = (uint32_t)i;
        runs += raw_get(key_bytes, sorted, i - 1) != raw_get(key_bytes, sorted, i);
    }
    ends[runs++] = (uint32_t)count;

    uint64_t *keys = tally->keys + tally->distinct;
    uint64_t *counts = tally->counts + tally->distinct;
    for (size_t run = 0; run < runs; run++)
        keys[run] = raw_get(key_bytes, sorted, ends[run] - 1);
    counts[0] = ends[0];
    for (size_t run = 1; run < runs; run++)
        counts[run] = ends[run] - ends[run - 1];
    tally->distinct += runs;
}

static void count_keys(const struct sorter *sorter, uint8_t *keys, uint8_t *spare, size_t count,
                       struct tally *tally);

/* Each part spans SPLIT_BITS fewer bits, so this goes at most eight levels deep. */
SPECIALISED void split_and_count(unsigned key_bytes, const struct sorter *sorter, uint8_t *keys,
                                 uint8_t *spare, size_t count, struct key_range range,
                                 struct tally *tally)
{
    uint32_t ends[1 << SPLIT_BITS];
    radix_split(key_bytes, keys, spare, count, range, SPLIT_BITS, ends);
    size_t start = 0;
    for (size_t part = 0; part < 1 << SPLIT_BITS; start = ends[part++])
        count_keys(sorter, spare + start * key_bytes, keys + start * key_bytes, ends[part] - start,
                   tally);
}

SPECIALISED void count_sized(unsigned key_bytes, const struct sorter *sorter, uint8_t *keys,
                             uint8_t *spare, size_t count, struct tally *tally)
{
    struct key_range range = sorter->kernels->key_range(key_bytes, keys, count);
    uint64_t width = range.high - range.low;
    if (width == 0) {
        tally_append(tally, range.low, count);
    } else if (width < sorter->table_size && width < count * MOST_COUNTERS_A_KEY) {
        fill_table(key_bytes, keys, count, range.low, sorter->table);
        sorter->kernels->drain_table(sorter->table, width + 1, range.low, tally);
    } else if (count <= RADIX_MOST_KEYS) {
        radix_sort(key_bytes, keys, spare, count, range);
        measure_runs(key_bytes, keys, count, (uint32_t *)spare, tally);
    } else {
        split_and_count(key_bytes, sorter, keys, spare, count, range, tally);
    }
}

static void count_keys(const struct sorter *sorter, uint8_t *keys, uint8_t *spare, size_t count,
                       struct tally *tally)
{
    if (count > 0 && sorter->key_bytes == 4)
        count_sized(4, sorter, keys, spare, count, tally);
    else if (count > 0)
        count_sized(8, sorter, keys, spare, count, tally);
}

void sorter_count(const struct sorter *sorter, size_t count, struct tally *tally)
{
    count_keys(sorter, sorter->keys, sorter->spare, count, tally);
    tally->total += count;
}
