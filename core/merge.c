#include "base/error.h"
#include "base/labels.h"
#include "conform.h"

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

/* Of two histograms with the same series. Cyan does not add to red. */
static sparsehist_status expect_same_meaning(const sparsehist_histogram *a,
                                             const sparsehist_histogram *b, sparsehist_error *error)
{
    if (histogram_is_inverted(a) != histogram_is_inverted(b))
        return FAIL_MISMATCH(error, "only one of the histograms " INVERTED);
    bool has_channels = a->key == SPARSEHIST_KEY_CHANNELS || a->key == SPARSEHIST_KEY_COLOR;
    for (uint32_t i = 0; has_channels && i < a->series_count; i++) {
        for (uint32_t part = 0; part < a->series[i].shown.components; part++) {
            struct channel_name left = channel_name(&a->format, a->series[i].channels[part]);
            struct channel_name right = channel_name(&b->format, a->series[i].channels[part]);
            if (strcmp(left.text, right.text) != 0)
                return FAIL_MISMATCH(error, "cannot merge the channels %s and %s", left.text,
                                     right.text);
        }
    }
    return SPARSEHIST_OK;
}

static sparsehist_status merge_alike(const sparsehist_histogram *a, const sparsehist_histogram *b,
                                     sparsehist_histogram **sum, sparsehist_error *error)
{
    if (a->format.type != b->format.type)
        return FAIL_MISMATCH(error, "cannot merge histograms of %s and %s samples",
                             sparsehist_type_name(a->format.type),
                             sparsehist_type_name(b->format.type));
    sparsehist_status status = expect_same_series(a, b, "merge", error);
    if (!status)
        status = expect_same_meaning(a, b, error);
    if (status)
        return status;

    sparsehist_histogram header = *a;
    header.color = a->color == b->color ? a->color : SPARSEHIST_COLOR_AUTO;
    if (header.format.white && (!b->format.white || b->format.white > header.format.white))
        header.format.white = b->format.white;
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

sparsehist_status sparsehist_merge(const sparsehist_histogram *a, const sparsehist_histogram *b,
                                   sparsehist_histogram **sum, sparsehist_error *error)
{
    if (sum)
        *sum = NULL;
    if (!a || !b || !sum)
        return FAIL_ARGUMENT(error, "a merge needs two histograms and a place for their sum");
    const sparsehist_histogram *pair[2] = {a, b};
    sparsehist_histogram *own;
    sparsehist_status status = conform_pair(pair, &own, error);
    if (!status)
        status = merge_alike(pair[0], pair[1], sum, error);
    sparsehist_histogram_free(own);
    return status;
}
