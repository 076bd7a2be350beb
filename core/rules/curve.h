/* Looking a key up in the curve of one channel. */
#ifndef SPARSEHIST_RULES_CURVE_H
#define SPARSEHIST_RULES_CURVE_H

#include "sample.h"

/* Bytes after a table's last entry, so that a vector may gather 32 bits from any entry. */
#define CURVE_TABLE_PADDING 4

enum curve_form {
    CURVE_KEEP,  /* no curve: the samples keep their values */
    CURVE_TABLE, /* inputs of 8 and 16 bits */
    CURVE_STEPS, /* wider inputs */
};

/* `level`, an output sample, holds from `key` up to the next step. The first also holds below. */
struct step {
    uint64_t key;
    uint64_t level;
};

struct channel_curve {
    enum curve_form form;

    /* An output sample for each bit pattern of the input. Under MAP_EACH it is the final answer
     * for a pixel that is not transparent, NaN and nodata included. */
    const void *table;

    const struct step *steps;
    uint64_t step_count;
    /* Keys are cut into `bucket_count` buckets of 2^bucket_shift, from the first step's on.
     * buckets[b] is the step that holds at the start of bucket b; one more entry ends the list. */
    const uint32_t *buckets;
    uint64_t bucket_count;
    uint32_t bucket_shift;
};

RULE uint64_t table_level(sparsehist_type output, const void *table, uint64_t sample)
{
    switch (type_bytes(output)) {
    case 1:
        return ((const uint8_t *)table)[sample];
    case 2:
        return ((const uint16_t *)table)[sample];
    case 4:
        return ((const uint32_t *)table)[sample];
    default:
        return ((const uint64_t *)table)[sample];
    }
}

RULE uint64_t bucket_of_key(const struct channel_curve *curve, uint64_t key)
{
    uint64_t first = curve->steps[0].key;
    uint64_t bucket = key < first ? 0 : (key - first) >> curve->bucket_shift;
    return bucket < curve->bucket_count ? bucket : curve->bucket_count - 1;
}

RULE uint64_t step_level(const struct channel_curve *curve, uint64_t key)
{
    const uint32_t *bucket = curve->buckets + bucket_of_key(curve, key);
    const struct step *step = curve->steps + bucket[0];
    for (uint32_t left = bucket[1] - bucket[0] + 1; left > 1; left -= left / 2)
        step += step[left / 2].key <= key ? left / 2 : 0;
    return step->level;
}

/* The output sample for an input sample that is not NaN. The curve's form is not CURVE_KEEP. */
RULE uint64_t curve_level(sparsehist_type input, sparsehist_type output,
                          const struct channel_curve *curve, uint64_t sample)
{
    if (type_bits(input) <= 16)
        return table_level(output, curve->table, sample);
    return step_level(curve, key_of_sample(input, sample));
}

#endif
