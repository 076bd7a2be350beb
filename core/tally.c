#include "tally.h"

#include "base/array.h"
#include "base/error.h"
#include "compensated.h"

#include <math.h>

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

struct row {
    uint64_t key;
    uint64_t count;
};

static int compare_rows(const void *a, const void *b)
{
    uint64_t left = ((const struct row *)a)->key;
    uint64_t right = ((const struct row *)b)->key;
    return (left > right) - (left < right);
}

bool tally_sort(struct tally *tally)
{
    uint64_t size = tally->distinct;
    uint64_t sorted = 1;
    while (sorted < size && tally->keys[sorted - 1] < tally->keys[sorted])
        sorted++;
    if (sorted >= size)
        return true;
    struct row *rows = array_new(size, sizeof *rows);
    if (!rows)
        return false;
    for (uint64_t i = 0; i < size; i++)
        rows[i] = (struct row){tally->keys[i], tally->counts[i]};
    qsort(rows, size, sizeof *rows, compare_rows);
    tally->distinct = 0;
    for (uint64_t i = 0; i < size; i++)
        tally_append_or_add(tally, rows[i].key, rows[i].count);
    free(rows);
    return true;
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

long double tally_entropy(const struct tally *tally)
{
    /* Where rows are many, counts are small, and the logarithm would take most of the time. */
    long double small_terms[64] = {0};
    struct compensated bits = {0};
    for (uint64_t row = 0; row < tally->distinct; row++) {
        uint64_t count = tally->counts[row];
        long double *known = &small_terms[count < 64 ? count : 0];
        if (count >= 64 || *known == 0)
            *known = count * log2l((long double)tally->total / count);
        compensated_add(&bits, *known);
    }
    return compensated_total(bits) / tally->total;
}
