/* Finding a wide key's step among millions, in one or two reads from memory.
 *
 * Keys crowd unevenly, floats above all, so their range is cut into equal zones with an index each.
 * A crowded zone has a bit for every key, set where a step begins. Any other is cut into about as
 * many equal buckets as it has steps, and a bucket's few keys are searched. */
#ifndef SPARSEHIST_PIXEL_SEARCH_H
#define SPARSEHIST_PIXEL_SEARCH_H

#include "image/sample.h"

#define BITMAP_WORD_SHIFT 5

/* Equal slices of 2^shift keys from `low` on. A key outside belongs to the first or the last. */
struct slicing {
    uint64_t low;
    uint32_t shift;
    uint32_t last; /* the number of the last slice */
};

/* Each slice of a zone has a pair of numbers in the index:
 *     bitmap   the steps that begin before the slice, and a bit for each of its 32 keys
 *     buckets  the first and the last step that can hold; the last is the next pair's first */
struct zone {
    struct slicing slices;
    uint32_t index_start;
    uint32_t is_bitmap;
};

struct search {
    const void *keys; /* where each step begins, as wide as the input's samples */
    uint64_t last_key;
    struct slicing zoning; /* from the first key on */
    const struct zone *zones;
    const uint32_t *index;
    uint64_t index_size;
};

/* An entry of an aligned array of unsigned integers as wide as `type`. */
HOST_DEVICE uint64_t entry_of(sparsehist_type type, const void *array, uint64_t index)
{
    switch (type_bytes(type)) {
    case 1:
        return ((const uint8_t *)array)[index];
    case 2:
        return ((const uint16_t *)array)[index];
    case 4:
        return ((const uint32_t *)array)[index];
    default:
        return ((const uint64_t *)array)[index];
    }
}

HOST_DEVICE uint32_t slice_of_key(struct slicing slicing, uint64_t key)
{
    uint64_t slice = (key < slicing.low ? 0 : key - slicing.low) >> slicing.shift;
    return slice < slicing.last ? (uint32_t)slice : slicing.last;
}

/* The first step also holds below its key, and the last above. */
HOST_DEVICE uint64_t key_within(const struct search *search, uint64_t key)
{
    key = key < search->zoning.low ? search->zoning.low : key;
    return key > search->last_key ? search->last_key : key;
}

/* Here and below, `key` is a result of key_within(). */
HOST_DEVICE const struct zone *zone_of_key(const struct search *search, uint64_t key)
{
    return search->zones + ((key - search->zoning.low) >> search->zoning.shift);
}

HOST_DEVICE uint64_t pair_of_key(const struct zone *zone, uint64_t key)
{
    return zone->index_start + ((uint64_t)slice_of_key(zone->slices, key) << zone->is_bitmap);
}

/* The compiler's own is a call, unless the whole library is built for a newer processor. */
HOST_DEVICE uint32_t count_bits(uint32_t bits)
{
    bits -= (bits >> 1) & 0x55555555;
    bits = (bits & 0x33333333) + ((bits >> 2) & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

HOST_DEVICE uint32_t step_in_bitmap(const struct search *search, const uint32_t pair[2],
                                    uint64_t key)
{
    return pair[0] + count_bits(pair[1] << (31 - (key - search->zoning.low) % 32)) - 1;
}

/* `count` steps from `first` on, one of which holds for a key. */
struct candidates {
    uint32_t first;
    uint32_t count;
};

HOST_DEVICE struct candidates candidates_in_bucket(const uint32_t pair[2])
{
    struct candidates candidates = {pair[0], pair[1] - pair[0] + 1};
    return candidates;
}

/* Leaves a single candidate as it is. */
HOST_DEVICE void halve_candidates(sparsehist_type input, const struct search *search,
                                  struct candidates *candidates, uint64_t key)
{
    uint32_t half = candidates->count / 2;
    bool in_upper_half = entry_of(input, search->keys, candidates->first + half) <= key;
    candidates->first += half & -(uint32_t)in_upper_half;
    candidates->count -= half;
}

/* Of any key. */
HOST_DEVICE uint32_t step_of_key(sparsehist_type input, const struct search *search, uint64_t key)
{
    key = key_within(search, key);
    const struct zone *zone = zone_of_key(search, key);
    const uint32_t *pair = search->index + pair_of_key(zone, key);
    if (zone->is_bitmap)
        return step_in_bitmap(search, pair, key);
    struct candidates candidates = candidates_in_bucket(pair);
    while (candidates.count > 1)
        halve_candidates(input, search, &candidates, key);
    return candidates.first;
}

#endif
