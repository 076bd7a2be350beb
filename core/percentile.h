/* Exact percentiles, and the ranges that they bound. */
#ifndef SPARSEHIST_PERCENTILE_H
#define SPARSEHIST_PERCENTILE_H

#include "rules/ramp.h"
#include "tally.h"

/* Checks a range, and turns the default into these percentiles. */
sparsehist_status range_read(const sparsehist_range *given, double low_percent, double high_percent,
                             sparsehist_range *range, sparsehist_error *error);

/* False if the tally has fewer than two finite keys. */
bool range_in_tally(const sparsehist_range *range, sparsehist_type type, uint64_t white,
                    const struct tally *tally, struct ramp *ramp);

#endif
