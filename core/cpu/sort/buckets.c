#include "cpu/sort/buckets.h"

#include "base/array.h"
#include "base/raw.h"
#include "cpu/sort/sort.h"

#define PAGE_BYTES ((size_t)4096)
#define CACHE_LINE 64

static uint64_t key_at_rank(const struct key_counts *hist, uint64_t rank)
{
    uint64_t row = 0;
    for (uint64_t seen = hist->counts[0]; seen <= rank; seen += hist->counts[row])
        row++;
    return hist->keys[row];
}

void boundaries_fit(struct boundaries *boundaries, uint32_t bucket_count,
                    const struct key_counts *sample)
{
    *boundaries = (struct boundaries){.bucket_count = bucket_count};
    if (sample->total == 0)
        return;
    /* Half a bucket at each end stays outside, so that a stray value cannot stretch the slots. */
    uint64_t outside = sample->total / bucket_count / 2;
    struct key_range range = {key_at_rank(sample, outside),
                              key_at_rank(sample, sample->total - 1 - outside)};
    boundaries->range = range;
    unsigned bits = bit_length(range.high - range.low);
    unsigned shift = boundaries->shift = bits > SLOT_BITS ? bits - SLOT_BITS : 0;

    uint64_t below = 0;
    size_t slot = 0;
    for (uint64_t row = 0; row < sample->distinct; below += sample->counts[row++]) {
        uint16_t bucket = (uint16_t)(below * bucket_count / sample->total);
        uint16_t last;
        portable_kernels.slots_of_keys(range, shift, 8, &sample->keys[row], 1, &last);
        for (; slot <= last; slot++)
            boundaries->bucket_of_slot[slot] = bucket;
    }
}

/* Buckets fill at the same pace. If all began at the start of a page, their open lines would
 * compete for the same few places in the cache. */
static size_t unused_head(uint32_t bucket)
{
    return (size_t)bucket * CACHE_LINE % PAGE_BYTES;
}

bool buckets_start(struct buckets *buckets, const struct kernels *kernels, uint32_t bucket_count,
                   unsigned key_bytes, size_t max_keys)
{
    size_t pages = max_keys * key_bytes / PAGE_BYTES + (size_t)2 * bucket_count;
    buckets->kernels = kernels;
    buckets->key_bytes = key_bytes;
    buckets->memory = array_new(pages + 1, PAGE_BYTES);
    buckets->earlier_page = array_new(pages, sizeof *buckets->earlier_page);
    if (!buckets->memory || !buckets->earlier_page)
        return false;
    /* Aligned, so that a cursor's low bits say when its page is full. */
    buckets->pages = (uint8_t *)buckets->memory + -(uintptr_t)buckets->memory % PAGE_BYTES;
    buckets->pages_used = bucket_count;
    for (uint32_t bucket = 0; bucket < bucket_count; bucket++) {
        buckets->cursors[bucket] = buckets->pages + bucket * PAGE_BYTES + unused_head(bucket);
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

/* Places are chosen first and written after: see SCATTER_BATCH. */
ALWAYS_INLINE void add_batch(unsigned key_bytes, struct buckets *buckets,
                             const struct boundaries *boundaries, const void *keys, size_t count)
{
    uint16_t slots[SCATTER_BATCH];
    uint8_t *places[SCATTER_BATCH];
    buckets->kernels->slots_of_keys(boundaries->range, boundaries->shift, key_bytes, keys, count,
                                    slots);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        size_t bucket = boundaries->bucket_of_slot[slots[i]];
        uint8_t *cursor = places[i] = buckets->cursors[bucket];
        cursor += key_bytes;
        if (__builtin_expect((uintptr_t)cursor % PAGE_BYTES == 0, 0))
            cursor = turn_page(buckets, bucket);
        buckets->cursors[bucket] = cursor;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint8_t *place = places[i];
        raw_store(key_bytes, place, raw_get(key_bytes, keys, i));
        /* No hardware prefetcher follows this many streams. */
        prefetch_ahead(place, CACHE_LINE);
    }
}

void buckets_add(struct buckets *buckets, const struct boundaries *boundaries, const void *keys,
                 size_t count)
{
    for (size_t done = 0; done < count; done += SCATTER_BATCH) {
        size_t batch = count - done < SCATTER_BATCH ? count - done : SCATTER_BATCH;
        if (buckets->key_bytes == 4)
            add_batch(4, buckets, boundaries, (const uint32_t *)keys + done, batch);
        else
            add_batch(8, buckets, boundaries, (const uint64_t *)keys + done, batch);
    }
}

size_t buckets_size(const struct buckets *buckets, uint32_t bucket)
{
    size_t in_open_page = (uintptr_t)buckets->cursors[bucket] % PAGE_BYTES;
    size_t bytes = buckets->full_pages[bucket] * PAGE_BYTES + in_open_page - unused_head(bucket);
    return bytes / buckets->key_bytes;
}

size_t buckets_copy(const struct buckets *buckets, uint32_t bucket, uint8_t *keys)
{
    uint32_t page = page_of(buckets, buckets->cursors[bucket]);
    size_t end = (uintptr_t)buckets->cursors[bucket] % PAGE_BYTES;
    size_t copied = 0;
    for (; page != bucket; page = buckets->earlier_page[page], end = PAGE_BYTES) {
        memcpy(keys + copied, buckets->pages + page * PAGE_BYTES, end);
        copied += end;
    }
    size_t head = unused_head(bucket);
    memcpy(keys + copied, buckets->pages + page * PAGE_BYTES + head, end - head);
    return (copied + end - head) / buckets->key_bytes;
}
