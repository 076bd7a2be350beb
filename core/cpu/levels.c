/* Each read of a long curve misses the cache. The search goes a stage at a time for a whole batch,
 * in loops so short that many misses overlap. The stage before asks for the lines, so that some
 * arrive while it computes; that alone would not do, as processors drop such hints. */
#include "levels.h"

#include "base/raw.h"

struct batch {
    struct search search;
    const uint8_t *levels;
    size_t level_bytes;
    size_t count;
    struct candidates candidates[LEVELS_BATCH];
    uint16_t unsettled[LEVELS_BATCH]; /* those with more than one candidate */
    size_t unsettled_count;
};

static void read_index(struct batch *restrict batch, uint64_t *restrict keys)
{
    const struct search search = batch->search;
    uint32_t pairs[LEVELS_BATCH][2];
    bool in_bitmap[LEVELS_BATCH];
    for (size_t i = 0; i < batch->count; i++) {
        keys[i] = key_within(&search, keys[i]);
        const struct zone *zone = zone_of_key(&search, keys[i]);
        pairs[i][0] = (uint32_t)pair_of_key(zone, keys[i]);
        in_bitmap[i] = zone->is_bitmap;
        __builtin_prefetch(search.index + pairs[i][0], 0, 2);
    }
    for (size_t i = 0; i < batch->count; i++)
        memcpy(pairs[i], search.index + pairs[i][0], sizeof pairs[i]);
    for (size_t i = 0; i < batch->count; i++) {
        struct candidates exact = {step_in_bitmap(&search, pairs[i], keys[i]), 1};
        batch->candidates[i] = in_bitmap[i] ? exact : candidates_in_bucket(pairs[i]);
        __builtin_prefetch(batch->levels + batch->candidates[i].first * batch->level_bytes, 0, 2);
    }
    size_t unsettled = 0;
    for (size_t i = 0; i < batch->count; i++) {
        batch->unsettled[unsettled] = (uint16_t)i;
        unsettled += batch->candidates[i].count > 1;
    }
    batch->unsettled_count = unsettled;
}

SPECIALISED void settle(sparsehist_type key_type, struct batch *batch, const uint64_t *keys)
{
    for (size_t left = batch->unsettled_count; left > 0;) {
        size_t still = 0;
        for (size_t turn = 0; turn < left; turn++) {
            uint16_t i = batch->unsettled[turn];
            struct candidates candidates = batch->candidates[i];
            halve_candidates(key_type, &batch->search, &candidates, keys[i]);
            batch->candidates[i] = candidates;
            batch->unsettled[still] = i;
            still += candidates.count > 1;
        }
        left = still;
    }
}

SPECIALISED void read_levels(unsigned bytes, const struct batch *batch, const void *all,
                             uint64_t *restrict levels)
{
    for (size_t i = 0; i < batch->count; i++)
        levels[i] = raw_get(bytes, all, batch->candidates[i].first);
}

void find_levels(sparsehist_type input, sparsehist_type output, const struct channel_curve *curve,
                 uint64_t *keys, size_t count, uint64_t *levels)
{
    struct batch batch;
    batch.search = curve->search;
    batch.levels = curve->levels;
    batch.level_bytes = type_bytes(output);
    batch.count = count;
    read_index(&batch, keys);
    if (type_bytes(input) == 4)
        settle(SPARSEHIST_U32, &batch, keys);
    else
        settle(SPARSEHIST_U64, &batch, keys);
    if (type_bytes(output) == 4)
        read_levels(4, &batch, curve->levels, levels);
    else
        read_levels(type_bytes(output), &batch, curve->levels, levels);
}
