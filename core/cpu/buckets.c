#include "buckets.h"

#include "array.h"
#include "raw.h"

#define PAGE_BYTES ((size_t)4096)
#define CACHE_LINE 64

SPECIALISED size_t slot_of(uint64_t key, uint64_t low, uint64_t high, unsigned shift)
{
    key = key < low ? low : key;
    key = key > high ? high : key;
    return (key - low) >> shift;
}

static uint64_t key_at_rank(const struct tally *tally, uint64_t rank)
{
    uint64_t row = 0;
    for (uint64_t seen = tally->counts[0]; seen <= rank; seen += tally->counts[row])
        row++;
    return tally->keys[row];
}

void boundaries_fit(struct boundaries *boundaries, uint32_t bucket_count,
                    const struct tally *sample)
{
    *boundaries = (struct boundaries){.bucket_count = bucket_count};
    if (sample->total == 0)
        return;
    /* Half a bucket at each end stays outside, so that a stray value cannot stretch the slots. */
    uint64_t outside = sample->total / bucket_count / 2;
    uint64_t low = boundaries->low = key_at_rank(sample, outside);
    uint64_t high = boundaries->high = key_at_rank(sample, sample->total - 1 - outside);
    unsigned bits = bit_length(high - low);
    unsigned shift = boundaries->shift = bits > SLOT_BITS ? bits - SLOT_BITS : 0;

    uint64_t below = 0;
    size_t slot = 0;
    for (uint64_t row = 0; row < sample->distinct; below += sample->counts[row++]) {
        uint16_t bucket = (uint16_t)(below * bucket_count / sample->total);
        for (size_t last = slot_of(sample->keys[row], low, high, shift); slot <= last; slot++)
            boundaries->bucket_of_slot[slot] = bucket;
    }
}

bool buckets_start(struct buckets *buckets, uint32_t bucket_count, unsigned key_bytes,
                   size_t most_keys)
{
    size_t pages = most_keys * key_bytes / PAGE_BYTES + bucket_count;
    buckets->key_bytes = key_bytes;
    buckets->memory = array_new(pages + 1, PAGE_BYTES);
    buckets->earlier_page = array_new(pages, sizeof *buckets->earlier_page);
    if (!buckets->memory || !buckets->earlier_page)
        return false;
    /* Aligned, so that a cursor's low bits say when its page is full. */
    buckets->pages = (uint8_t *)buckets->memory + -(uintptr_t)buckets->memory % PAGE_BYTES;
    buckets->pages_used = bucket_count;
    for (uint32_t bucket = 0; bucket < bucket_count; bucket++) {
        buckets->cursors[bucket] = buckets->pages + bucket * PAGE_BYTES;
        buckets->full_pages[bucket] = 0;
    }
    return true;
}

void buckets_free(struct buckets *buckets)
{
    free(buckets->memory);
    free(buckets->earlier_page);
}

static uint32_t page_of(const struct buckets *buckets, const uint8_t *key)
{
    return (uint32_t)((size_t)(key - buckets->pages) / PAGE_BYTES);
}

static uint8_t *turn_page(struct buckets *buckets, size_t bucket)
{
    uint32_t page = buckets->pages_used++;
    buckets->earlier_page[page] = page_of(buckets, buckets->cursors[bucket]);
    buckets->full_pages[bucket]++;
    return buckets->pages + page * PAGE_BYTES;
}

SPECIALISED void add_sized(unsigned key_bytes, struct buckets *buckets,
                           const struct boundaries *boundaries, const void *keys, size_t count)
{
    const uint64_t low = boundaries->low;
    const uint64_t high = boundaries->high;
    const unsigned shift = boundaries->shift;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        uint64_t key = raw_get(key_bytes, keys, i);
        size_t bucket = boundaries->bucket_of_slot[slot_of(key, low, high, shift)];
        uint8_t *cursor = buckets->cursors[bucket];
        raw_store(key_bytes, cursor, key);
        /* No hardware prefetcher follows this many streams. */
        prefetch_ahead(cursor, CACHE_LINE);
        cursor += key_bytes;
        if (__builtin_expect((uintptr_t)cursor % PAGE_BYTES == 0, 0))
            cursor = turn_page(buckets, bucket);
        buckets->cursors[bucket] = cursor;
    }
}

void buckets_add(struct buckets *buckets, const struct boundaries *boundaries, const void *keys,
                 size_t count)
{
    if (buckets->key_bytes == 4)
        add_sized(4, buckets, boundaries, keys, count);
    else
        add_sized(8, buckets, boundaries, keys, count);
}

size_t buckets_size(const struct buckets *buckets, uint32_t bucket)
{
    size_t in_open_page = (uintptr_t)buckets->cursors[bucket] % PAGE_BYTES;
    return (buckets->full_pages[bucket] * PAGE_BYTES + in_open_page) / buckets->key_bytes;
}

size_t buckets_copy(const struct buckets *buckets, uint32_t bucket, uint8_t *keys)
{
    uint32_t page = page_of(buckets, buckets->cursors[bucket]);
    size_t bytes = (uintptr_t)buckets->cursors[bucket] % PAGE_BYTES;
    memcpy(keys, buckets->pages + page * PAGE_BYTES, bytes);
    for (uint32_t i = 0; i < buckets->full_pages[bucket]; i++, bytes += PAGE_BYTES) {
        page = buckets->earlier_page[page];
        memcpy(keys + bytes, buckets->pages + page * PAGE_BYTES, PAGE_BYTES);
    }
    return bytes / buckets->key_bytes;
}
