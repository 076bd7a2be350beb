/* What a batch needs of a counter besides its public calls. */
#ifndef SPARSEHIST_COUNTER_H
#define SPARSEHIST_COUNTER_H

#include "backend.h"

/* Gives a histogram for each page of a block, and leaves the counter as it is. The caller frees
 * them, after a failure too. */
sparsehist_status counter_count_pages(const sparsehist_counter *counter, const struct block *block,
                                      sparsehist_histogram **histograms, sparsehist_error *error);

#endif
