/* Ranges: between two percentiles, two values, or black and white. */
#ifndef SPARSEHIST_HISTOGRAM_PERCENTILE_H
#define SPARSEHIST_HISTOGRAM_PERCENTILE_H

#include "backend/counts.h"

/* Checks a caller's range, which may be NULL. */
sparsehist_status range_read(const sparsehist_range *given, sparsehist_range *range,
                             sparsehist_error *error);

/* Whether its ends hold whatever the image has. */
static inline bool range_is_fixed(const sparsehist_range *range)
{
    return range->kind == SPARSEHIST_RANGE_VALUES || range->kind == SPARSEHIST_RANGE_FULL;
}

/* False for percentiles of fewer than two distinct finite keys. */
bool range_in_counts(const sparsehist_range *range, sparsehist_type type, uint64_t white,
                     const struct key_counts *hist, struct ramp *ramp);

/* Without infinities. Shares the arrays of `hist`. */
struct key_counts finite_part(sparsehist_type type, struct key_counts hist);

#endif
