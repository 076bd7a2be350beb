/* Exact percentiles, and the ranges that they bound. */
#ifndef SPARSEHIST_HISTOGRAM_PERCENTILE_H
#define SPARSEHIST_HISTOGRAM_PERCENTILE_H

#include "backend/counts.h"
#include "pixel/ramp.h"

sparsehist_status range_read(const sparsehist_range *given, sparsehist_range *range,
                             sparsehist_error *error);

/* False if there are fewer than two finite keys. The range is not the default. */
bool range_in_counts(const sparsehist_range *range, sparsehist_type type, uint64_t white,
                     const struct key_counts *hist, struct ramp *ramp);

#endif
