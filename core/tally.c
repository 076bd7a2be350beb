#include "tally.h"

#include "array.h"
#include "error.h"

bool tally_reserve(struct tally *tally, uint64_t rows)
{
    tally->keys = array_new(rows, sizeof *tally->keys);
    tally->counts = array_new(rows, sizeof *tally->counts);
    return tally->keys && tally->counts;
}

void tally_trim(struct tally *tally)
{
    tally->keys = array_shrink(tally->keys, tally->distinct, sizeof *tally->keys);
    tally->counts = array_shrink(tally->counts, tally->distinct, sizeof *tally->counts);
}

void tally_free(struct tally *tally)
{
    free(tally->keys);
    free(tally->counts);
    *tally = (struct tally){0};
}

/* Without branches on the keys: two tallies of one image interleave unpredictably. */
static void merge_rows(struct tally a, struct tally b, struct tally *sum)
{
    struct tally rows = *sum;
    uint64_t i = 0;
    uint64_t j = 0;
    while (i < a.distinct && j < b.distinct) {
        uint64_t takes_a = a.keys[i] <= b.keys[j];
        uint64_t takes_b = b.keys[j] <= a.keys[i];
        tally_append(&rows, takes_a ? a.keys[i] : b.keys[j],
                     (a.counts[i] & -takes_a) + (b.counts[j] & -takes_b));
        i += takes_a;
        j += takes_b;
    }
    for (; i < a.distinct; i++)
        tally_append(&rows, a.keys[i], a.counts[i]);
    for (; j < b.distinct; j++)
        tally_append(&rows, b.keys[j], b.counts[j]);
    *sum = rows;
}

sparsehist_status tally_merge(const struct tally *a, const struct tally *b, struct tally *sum,
                              sparsehist_error *error)
{
    *sum = (struct tally){0};
    /* No count exceeds its total, so this one check covers them all. */
    if (a->total > UINT64_MAX - b->total)
        return FAIL(error, SPARSEHIST_ERROR_OVERFLOW, "the counts add up to more than 2^64 - 1");
    if (!tally_reserve(sum, a->distinct + b->distinct)) {
        tally_free(sum);
        return FAIL_MEMORY(error);
    }
    merge_rows(*a, *b, sum);
    tally_trim(sum);
    sum->total = a->total + b->total;
    sum->saw_nan = a->saw_nan || b->saw_nan;
    return SPARSEHIST_OK;
}

sparsehist_status tally_add(struct tally *sum, const struct tally *other, sparsehist_error *error)
{
    struct tally merged;
    sparsehist_status status = tally_merge(sum, other, &merged, error);
    if (status)
        return status;
    tally_free(sum);
    *sum = merged;
    return SPARSEHIST_OK;
}
