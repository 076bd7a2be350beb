/* CSV names neither its type nor its key, so its histogram takes them from what it is used with. */
#ifndef SPARSEHIST_HISTOGRAM_CONVERT_H
#define SPARSEHIST_HISTOGRAM_CONVERT_H

#include "histogram/histogram.h"

/* Where `*histogram` has a guessed type, these point it to a copy, which is also put in `*own` for
 * the caller to free. What cannot be made to agree is left for the caller to find. */

/* For images of `format`. A lone series becomes that of `key` and `channel`. */
sparsehist_status convert_to_format(const sparsehist_histogram **histogram, sparsehist_view format,
                                    sparsehist_key key, uint32_t channel,
                                    sparsehist_histogram **own, sparsehist_error *error);

/* To each other. */
sparsehist_status convert_pair(const sparsehist_histogram *pair[2], sparsehist_histogram **own,
                               sparsehist_error *error);

/* Whether it is CSV's `value,count`, which may be of any key and channel. */
static inline bool histogram_is_unlabelled(const sparsehist_histogram *histogram)
{
    return histogram->is_guessed && histogram->key == SPARSEHIST_KEY_CHANNELS &&
           histogram->format.channels == 1;
}

/* Fails unless both have one key and the same channels. `verb` is for the message. */
sparsehist_status expect_same_series(const sparsehist_histogram *a, const sparsehist_histogram *b,
                                     const char *verb, sparsehist_error *error);

#endif
