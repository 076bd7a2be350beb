#include "error.h"
#include "histogram.h"

static sparsehist_status check_agreement(const sparsehist_histogram *a,
                                         const sparsehist_histogram *b, sparsehist_error *error)
{
    if (a->type != b->type)
        return FAIL_MISMATCH(error, "cannot merge histograms of %s and %s samples",
                             sparsehist_type_name(a->type), sparsehist_type_name(b->type));
    if (a->key != b->key)
        return FAIL_MISMATCH(error, "cannot merge histograms of the keys %s and %s",
                             key_name(a->key), key_name(b->key));
    bool same = a->series_count == b->series_count;
    for (uint32_t i = 0; same && i < a->series_count; i++) {
        const struct series *left = &a->series[i];
        const struct series *right = &b->series[i];
        same = left->shown.components == right->shown.components &&
               memcmp(left->channels, right->channels, sizeof left->channels) == 0;
    }
    if (!same)
        return FAIL_MISMATCH(error, "cannot merge histograms of different channels");
    return SPARSEHIST_OK;
}

static sparsehist_status merge_series(const struct series *a, const struct series *b,
                                      struct series *sum, sparsehist_error *error)
{
    uint64_t pixels;
    if (__builtin_add_overflow(a->shown.total + a->shown.skipped, b->shown.total + b->shown.skipped,
                               &pixels))
        return FAIL(error, SPARSEHIST_ERROR_OVERFLOW, "the pixels add up to more than 2^64 - 1");
    struct tally tally;
    sparsehist_status status = tally_merge(&a->tally, &b->tally, &tally, error);
    if (status)
        return status;
    *sum = *a;
    series_adopt(sum, tally, pixels);
    return SPARSEHIST_OK;
}

sparsehist_status sparsehist_merge(const sparsehist_histogram *a, const sparsehist_histogram *b,
                                   sparsehist_histogram **sum, sparsehist_error *error)
{
    if (sum)
        *sum = NULL;
    if (!a || !b || !sum)
        return FAIL_ARGUMENT(error, "a merge needs two histograms and a place for their sum");
    sparsehist_status status = check_agreement(a, b, error);
    if (status)
        return status;

    sparsehist_histogram header = *a;
    header.color = a->color == b->color ? a->color : SPARSEHIST_COLOR_AUTO;
    header.white = a->white > b->white ? a->white : b->white;
    sparsehist_histogram *merged = histogram_new(&header);
    if (!merged)
        return FAIL_MEMORY(error);
    for (uint32_t i = 0; !status && i < a->series_count; i++)
        status = merge_series(&a->series[i], &b->series[i], &merged->series[i], error);
    if (status)
        sparsehist_histogram_free(merged);
    else
        *sum = merged;
    return status;
}
