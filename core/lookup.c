#include "lookup.h"

#include "array.h"
#include "error.h"
#include "raw.h"

#define MOST_BUCKET_BITS 22

static void fill_levels(void *table, const struct mapping *mapping, const struct step *steps,
                        uint64_t step_count)
{
    sparsehist_type input = mapping->input;
    unsigned bytes = type_bytes(mapping->output);
    uint64_t key = 0;
    for (uint64_t i = 0; i < step_count; i++) {
        uint64_t end = i + 1 < step_count ? steps[i + 1].key : type_last_key(input) + 1;
        uint64_t level = steps[i].level;
        if (mapping->mode == MAP_EACH)
            level = avoid_nodata(mapping->output, mapping, level);
        for (; key < end; key++)
            raw_set(bytes, table, sample_of_key(input, key), level);
    }
    if (type_is_float(input))
        raw_set(bytes, table, type_sign_bit(input), raw_get(bytes, table, 0));
}

/* Enters what a sample, of either sign, maps to if it is NaN or nodata. */
static void keep_if_invalid(void *table, const struct mapping *mapping, uint64_t magnitude)
{
    sparsehist_type input = mapping->input;
    const uint64_t samples[] = {magnitude, magnitude ^ type_sign_bit(input)};
    for (unsigned i = 0; i < 2; i++) {
        uint64_t sample = samples[i];
        if (sample_is_nan(input, sample) || sample_is_nodata(input, mapping->nodata, sample))
            raw_set(type_bytes(mapping->output), table, sample,
                    keep_sample(input, mapping->output, mapping, sample));
    }
}

static bool build_table(struct channel_curve *curve, const struct mapping *mapping,
                        const struct step *steps, uint64_t step_count)
{
    sparsehist_type input = mapping->input;
    size_t bytes = (type_last_key(input) + 1) * type_bytes(mapping->output);
    uint8_t *table = malloc(bytes + CURVE_TABLE_PADDING);
    if (!table)
        return false;
    memset(table + bytes, 0, CURVE_TABLE_PADDING);
    fill_levels(table, mapping, steps, step_count);
    if (mapping->mode == MAP_EACH) {
        keep_if_invalid(table, mapping, sample_of_key(input, mapping->nodata.key));
        if (type_is_float(input)) {
            for (uint64_t nan = float_infinity(input) + 1; nan < type_sign_bit(input); nan++)
                keep_if_invalid(table, mapping, nan);
        }
    }
    *curve = (struct channel_curve){.form = CURVE_TABLE, .table = table};
    return true;
}

static bool build_buckets(struct channel_curve *curve, const struct step *steps,
                          uint64_t step_count)
{
    /* One to two buckets a step, so that most searches end at once. */
    unsigned bits = bit_length(step_count) + 1;
    bits = bits < MOST_BUCKET_BITS ? bits : MOST_BUCKET_BITS;
    uint64_t first = steps[0].key;
    uint64_t range = steps[step_count - 1].key - first;
    unsigned shift = bit_length(range) > bits ? bit_length(range) - bits : 0;
    uint64_t bucket_count = (range >> shift) + 1;
    uint32_t *buckets = array_new(bucket_count + 1, sizeof *buckets);
    if (!buckets)
        return false;

    /* Each step marks the first bucket that starts at or after it; the gaps then inherit. */
    memset(buckets, 0, (bucket_count + 1) * sizeof *buckets);
    for (uint64_t i = 1; i < step_count; i++)
        buckets[((steps[i].key - first - 1) >> shift) + 1] = (uint32_t)i;
    uint32_t holding = 0;
    for (uint64_t bucket = 0; bucket <= bucket_count; bucket++) {
        holding = buckets[bucket] > holding ? buckets[bucket] : holding;
        buckets[bucket] = holding;
    }
    *curve = (struct channel_curve){.form = CURVE_STEPS,
                                    .steps = steps,
                                    .step_count = step_count,
                                    .buckets = buckets,
                                    .bucket_count = bucket_count,
                                    .bucket_shift = shift};
    return true;
}

sparsehist_status lookup_build(struct channel_curve *curve, const struct mapping *mapping,
                               struct step *steps, uint64_t step_count, sparsehist_error *error)
{
    if (step_count >= UINT32_MAX) {
        free(steps);
        return FAIL_UNSUITED(error, "a curve cannot have 2^32 levels or more");
    }
    steps = array_shrink(steps, step_count, sizeof *steps);
    bool built = type_bits(mapping->input) <= 16 ? build_table(curve, mapping, steps, step_count)
                                                 : build_buckets(curve, steps, step_count);
    if (curve->steps != steps)
        free(steps);
    return built ? SPARSEHIST_OK : FAIL_MEMORY(error);
}

void lookup_free(struct channel_curve *curve)
{
    free((void *)curve->table);
    free((void *)curve->steps);
    free((void *)curve->buckets);
}
