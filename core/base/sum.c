#include "base/sum.h"

#include <stdbool.h>
#include <string.h>

static uint64_t rows_in(const sparsehist_histogram *histogram)
{
    uint64_t rows = 0;
    for (uint32_t i = 0; i < sparsehist_histogram_series_count(histogram); i++)
        rows += sparsehist_histogram_series(histogram, i)->distinct;
    return rows;
}

static bool are_of_one_kind(const sparsehist_histogram *a, const sparsehist_histogram *b)
{
    const sparsehist_view *left = sparsehist_histogram_format(a);
    const sparsehist_view *right = sparsehist_histogram_format(b);
    bool same = left->type == right->type && left->channels == right->channels &&
                left->model == right->model && left->alpha == right->alpha &&
                left->flags == right->flags &&
                sparsehist_histogram_key(a) == sparsehist_histogram_key(b) &&
                sparsehist_histogram_series_count(a) == sparsehist_histogram_series_count(b);
    for (uint32_t i = 0; same && i < sparsehist_histogram_series_count(a); i++) {
        const sparsehist_series *one = sparsehist_histogram_series(a, i);
        const sparsehist_series *other = sparsehist_histogram_series(b, i);
        same = one->components == other->components &&
               !memcmp(one->channels, other->channels, one->components * sizeof *one->channels);
    }
    return same;
}

static sparsehist_status merge_top(struct histogram_sum *sum, sparsehist_error *error)
{
    sparsehist_histogram **top = &sum->parts[--sum->height];
    sparsehist_histogram *merged;
    sparsehist_status status = sparsehist_merge(top[-1], *top, &merged, error);
    sparsehist_histogram_free(*top);
    if (!status) {
        sparsehist_histogram_free(top[-1]);
        top[-1] = merged;
    }
    return status;
}

static bool must_merge(const struct histogram_sum *sum)
{
    if (sum->height < 2)
        return false;
    sparsehist_histogram *const *top = &sum->parts[sum->height - 1];
    return rows_in(top[-1]) <= 2 * rows_in(*top) || !are_of_one_kind(top[-1], *top);
}

sparsehist_status sum_add(struct histogram_sum *sum, sparsehist_histogram *histogram,
                          sparsehist_error *error)
{
    sum->parts[sum->height++] = histogram;
    sparsehist_status status = SPARSEHIST_OK;
    while (!status && must_merge(sum))
        status = merge_top(sum, error);
    return status;
}

sparsehist_status sum_take(struct histogram_sum *sum, sparsehist_histogram **total,
                           sparsehist_error *error)
{
    sparsehist_status status = SPARSEHIST_OK;
    while (!status && sum->height > 1)
        status = merge_top(sum, error);
    *total = !status && sum->height > 0 ? sum->parts[--sum->height] : NULL;
    return status;
}

void sum_free(struct histogram_sum *sum)
{
    while (sum->height > 0)
        sparsehist_histogram_free(sum->parts[--sum->height]);
}
