/* The lines of a bar chart: a series, made short enough to take in at a glance. */
#ifndef CLI_REPORT_BARS_H
#define CLI_REPORT_BARS_H

#include <stdbool.h>

#include "base/number.h"

/* One row of a series, or the values from `low` to `high`. Without these and a count, it stands for
 * a stretch where no value occurs. */
struct bar {
    uint64_t row;
    sparsehist_number low;
    sparsehist_number high;
    uint64_t count;
};

struct bars {
    struct bar *items; /* the caller frees them */
    uint64_t count;
};

struct row_range {
    uint64_t first;
    uint64_t end;
};

struct row_range finite_rows(const sparsehist_series *series);

static inline long double series_real(const sparsehist_series *series, uint64_t row)
{
    return number_as_real(sparsehist_series_value(series, row, 0));
}

/* These return false if out of memory. */

/* A bar for each row that ranking_select() gives. */
bool bars_of_rows(struct bars *bars, const sparsehist_series *series, uint64_t top);

/* A bar for each of at most `ranges` equal ranges of values, and for each infinity.
 * The series has more rows than that. */
bool bars_of_ranges(struct bars *bars, const sparsehist_series *series, unsigned ranges);

/* What --bins lists: equal bins over `range`, which is as the user gave it. If that is NULL they
 * span the finite values, and each infinity has a bin of its own. */
bool bars_of_bins(struct bars *bins, const sparsehist_series *series, sparsehist_type type,
                  uint32_t wanted, const char *range);

#endif
