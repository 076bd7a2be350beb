/* What a transform needs of a counter besides its public calls. */
#ifndef SPARSEHIST_HISTOGRAM_COUNTER_H
#define SPARSEHIST_HISTOGRAM_COUNTER_H

#include "backend/backend.h"
#include "histogram/keys.h"

/* It has a histogram for each of `pages`. If it `may_stay`, counts that are made on a GPU stay
 * there until the counter is finished. */
sparsehist_status counter_new(sparsehist_context *context, const struct format *format,
                              const struct key_choice *choice, uint32_t pages, bool may_stay,
                              sparsehist_counter **counter, sparsehist_error *error);

/* The block has all the counter's pages. */
sparsehist_status counter_add_block(sparsehist_counter *counter, const struct block *block,
                                    sparsehist_error *error);

/* As sparsehist_counter_add(), but it only notices NaN, and counts nothing. */
sparsehist_status counter_look_for_nan(sparsehist_counter *counter, const sparsehist_view *view,
                                       sparsehist_error *error);

/* Moves the counts of `other`, which has the same keys and one page. */
sparsehist_status counter_merge(sparsehist_counter *counter, sparsehist_counter *other,
                                sparsehist_error *error);

/* NULL unless all that was counted is on the GPU. Gives the job that made it. */
const struct resident *counter_resident(const sparsehist_counter *counter, struct count_job *job);

/* As sparsehist_counter_finish(), for one page. */
sparsehist_status counter_finish_page(sparsehist_counter *counter, uint32_t page,
                                      sparsehist_histogram **histogram, sparsehist_error *error);

#endif
