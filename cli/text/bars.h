/* The lines of a bar chart: a series, made short enough to take in at a glance. */
#ifndef CLI_BARS_H
#define CLI_BARS_H

#include <sparsehist.h>
#include <stdbool.h>

/* The rows `first` to `last` of a series. A count of 0 is a stretch where no value occurs. */
struct bar {
    uint64_t first;
    uint64_t last;
    uint64_t count;
};

struct bars {
    struct bar *items; /* the caller frees them */
    uint64_t count;
};

/* Both return false if out of memory. */

/* A bar for each row that rows_select() gives. */
bool bars_of_rows(struct bars *bars, const sparsehist_series *series, uint64_t top);

/* A bar for each of at most `ranges` equal ranges of values, and for each infinity.
 * The series has more rows than that. */
bool bars_of_ranges(struct bars *bars, const sparsehist_series *series, unsigned ranges);

#endif
