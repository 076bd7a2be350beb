/* Adding up a stream of histograms, in time that does not grow with the square of their number. */
#ifndef SPARSEHIST_BASE_SUM_H
#define SPARSEHIST_BASE_SUM_H

#include <sparsehist.h>

/* Each part has over twice the rows of the next. All zero is empty. */
struct histogram_sum {
    sparsehist_histogram *parts[66];
    unsigned height;
};

/* Takes the histogram over, after a failure too. One that does not suit the sum fails at once. */
sparsehist_status sum_add(struct histogram_sum *sum, sparsehist_histogram *histogram,
                          sparsehist_error *error);

/* Hands the total over, NULL if nothing was added, and empties the sum. */
sparsehist_status sum_take(struct histogram_sum *sum, sparsehist_histogram **total,
                           sparsehist_error *error);
void sum_free(struct histogram_sum *sum);

#endif
