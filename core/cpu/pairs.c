#include "pairs.h"

#include "base/raw.h"

#include <stdbool.h>

#define PAIR_VALUES ((size_t)1 << 16)
#define READ_AHEAD 2048

/* Whether the low half of a number comes first or second in memory. */
#define LOW_PLACE (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0U : 1U)

/* The pairs of a row cycle through this many combinations of channels. Each has its table. */
static unsigned table_count(unsigned channels)
{
    return channels % 2 ? channels : channels / 2;
}

size_t pairs_size(unsigned channels)
{
    return table_count(channels) * PAIR_VALUES;
}

SPECIALISED bool repeats_first_pairs(unsigned tables, const uint8_t *bytes, size_t size)
{
    size_t period = (size_t)2 * tables;
    return raw_load(8, bytes) == raw_load(8, bytes + period) &&
           memcmp(bytes, bytes + period, size - period) == 0;
}

SPECIALISED void add_pixels(unsigned channels, uint32_t *pairs, const uint8_t *bytes, size_t count)
{
    const unsigned tables = table_count(channels);
    const size_t size = (size_t)PAIRS_STRIDE * channels;
    for (const uint8_t *end = bytes + count * channels; bytes < end; bytes += size) {
        for (size_t line = 0; line < size; line += 64)
            prefetch_ahead(bytes, READ_AHEAD + line);
        /* In a flat area each increment would wait for the one before. */
        if (repeats_first_pairs(tables, bytes, size)) {
            for (size_t i = 0; i < tables; i++)
                pairs[i * PAIR_VALUES + raw_get(2, bytes, i)] += size / 2 / tables;
            continue;
        }
#pragma GCC unroll 32
        for (size_t i = 0; i < size / 2; i += 2) {
            uint64_t two = raw_load(4, bytes + 2 * i);
            pairs[(i + LOW_PLACE) % tables * PAIR_VALUES + (two & 0xffff)]++;
            pairs[(i + 1 - LOW_PLACE) % tables * PAIR_VALUES + (two >> 16)]++;
        }
    }
}

void pairs_add(uint32_t *pairs, unsigned channels, const uint8_t *pixels, size_t count)
{
    if (channels == 1)
        add_pixels(1, pairs, pixels, count);
    else if (channels == 2)
        add_pixels(2, pairs, pixels, count);
    else if (channels == 3)
        add_pixels(3, pairs, pixels, count);
    else
        add_pixels(4, pairs, pixels, count);
}

static void fold_low_bytes(const uint32_t *restrict table, uint32_t *restrict counters)
{
    for (size_t high = 0; high < 256; high++) {
        for (size_t low = 0; low < 256; low++)
            counters[low] += table[high * 256 + low];
    }
}

static void fold_high_bytes(const uint32_t *restrict table, uint32_t *restrict counters)
{
    for (size_t high = 0; high < 256; high++) {
        for (size_t low = 0; low < 256; low++)
            counters[high] += table[high * 256 + low];
    }
}

void pairs_fold(const uint32_t *pairs, unsigned channels, unsigned channel, uint32_t *counters)
{
    for (unsigned byte = channel; byte < 2 * table_count(channels); byte += channels) {
        const uint32_t *table = pairs + byte / 2 * PAIR_VALUES;
        if (byte % 2 == LOW_PLACE)
            fold_low_bytes(table, counters);
        else
            fold_high_bytes(table, counters);
    }
}
