/* The index of a curve on wide keys. */
#include "curve/lut.h"

#include "base/array.h"

#define STEPS_PER_ZONE 64
#define MAX_ZONE_BITS 12
#define STEPS_PER_BUCKET 2

/* Where a zone has more keys than this to a step, its bitmap would be too large. */
#define MAX_BITS_PER_STEP 60

/* At most 2^bits slices from one key to another. */
static struct slicing slice_range(uint64_t low, uint64_t high, unsigned bits)
{
    unsigned range_bits = bit_length(high - low);
    unsigned shift = range_bits > bits ? range_bits - bits : 0;
    return (struct slicing){low, shift, (uint32_t)((high - low) >> shift)};
}

/* A zone is a whole number of bitmap words. */
static struct slicing choose_zoning(uint64_t low, uint64_t high, uint64_t step_count)
{
    unsigned bits = bit_length(step_count / STEPS_PER_ZONE + 1);
    struct slicing zoning = slice_range(low, high, bits < MAX_ZONE_BITS ? bits : MAX_ZONE_BITS);
    zoning.shift = zoning.shift > BITMAP_WORD_SHIFT ? zoning.shift : BITMAP_WORD_SHIFT;
    zoning.last = (uint32_t)((high - low) >> zoning.shift);
    return zoning;
}

static uint64_t steps_before_zone(const struct steps *steps, struct slicing zoning, uint32_t zone)
{
    uint64_t low = 0;
    for (uint64_t high = steps->count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (slice_of_key(zoning, steps_key(steps, middle)) < zone)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The zone `number` holds the steps from `start` to before `end`. */
static struct zone lay_out_zone(const struct steps *steps, struct slicing zoning, uint32_t number,
                                uint64_t start, uint64_t end)
{
    uint64_t width = (uint64_t)1 << zoning.shift;
    if (end == start)
        return (struct zone){0};
    if (width <= (end - start) * MAX_BITS_PER_STEP) {
        uint32_t words = (uint32_t)(width >> BITMAP_WORD_SHIFT);
        return (struct zone){{zoning.low + number * width, BITMAP_WORD_SHIFT, words - 1},
                             .is_bitmap = true};
    }
    unsigned bits = bit_length((end - start) / STEPS_PER_BUCKET + 1);
    return (struct zone){.slices =
                             slice_range(steps_key(steps, start), steps_key(steps, end - 1), bits)};
}

static uint64_t index_size_of(const struct zone *zone)
{
    uint64_t slices = (uint64_t)zone->slices.last + 1;
    return zone->is_bitmap ? 2 * slices : slices + 1;
}

static void fill_bitmap(uint32_t *pairs, struct zone zone, struct steps steps, uint64_t start,
                        uint64_t end)
{
    for (uint64_t step = start; step < end; step++) {
        uint64_t offset = steps_key(&steps, step) - zone.slices.low;
        pairs[offset / 32 * 2 + 1] |= 1U << offset % 32;
    }
    for (size_t word = 0; word <= zone.slices.last; word++) {
        pairs[2 * word] = (uint32_t)start;
        start += count_bits(pairs[2 * word + 1]);
    }
}

/* Each step marks the end of its bucket, and empty buckets then inherit. */
static void fill_buckets(uint32_t *ends, struct zone zone, struct steps steps, uint64_t start,
                         uint64_t end)
{
    for (uint64_t step = start; step < end; step++)
        ends[slice_of_key(zone.slices, steps_key(&steps, step)) + 1] = (uint32_t)step;
    uint32_t holding = start > 0 ? (uint32_t)start - 1 : 0;
    for (size_t bucket = 0; bucket < index_size_of(&zone); bucket++) {
        holding = ends[bucket] > holding ? ends[bucket] : holding;
        ends[bucket] = holding;
    }
}

bool search_build(struct search *search, struct steps steps)
{
    uint64_t last_key = steps_key(&steps, steps.count - 1);
    struct slicing zoning = choose_zoning(steps_key(&steps, 0), last_key, steps.count);
    struct zone *zones = calloc(zoning.last + 1, sizeof *zones);
    *search = (struct search){steps.keys, last_key, zoning, .zones = zones};
    if (!zones)
        return false;

    uint32_t starts[(1 << MAX_ZONE_BITS) + 1] = {0};
    for (uint32_t i = 0; i <= zoning.last; i++) {
        starts[i + 1] = (uint32_t)steps_before_zone(&steps, zoning, i + 1);
        zones[i] = lay_out_zone(&steps, zoning, i, starts[i], starts[i + 1]);
        zones[i].index_start = (uint32_t)search->index_size;
        search->index_size += index_size_of(&zones[i]);
    }
    uint32_t *index = array_new(search->index_size, sizeof *index);
    search->index = index;
    for (uint32_t i = 0; index && i <= zoning.last; i++) {
        uint32_t *part = index + zones[i].index_start;
        memset(part, 0, index_size_of(&zones[i]) * sizeof *part);
        if (zones[i].is_bitmap)
            fill_bitmap(part, zones[i], steps, starts[i], starts[i + 1]);
        else
            fill_buckets(part, zones[i], steps, starts[i], starts[i + 1]);
    }
    return index != NULL;
}
