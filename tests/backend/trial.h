/* A trial is one random image, counted and equalized with random options. Its number is its seed.
 */
#ifndef TESTS_BACKEND_TRIAL_H
#define TESTS_BACKEND_TRIAL_H

#include "check.h"

sparsehist_view random_format(sparsehist_type type, uint64_t *random);

/* As likely to have ten pixels as a thousand. */
void choose_size(sparsehist_view *view, uint32_t max_pixels, uint64_t *random);

/* Of a view that is filled. */
void choose_nodata(sparsehist_view *view, uint64_t *random);

/* With fewer than `max_pixels`, from none up, and with everything else left to chance. */
bool run_small_trial(struct runners runners, uint64_t number, uint32_t max_pixels);

/* The kinds of image that the tuned paths are for. */
size_t large_trial_count(void);

/* At least `pixels` of one of those kinds. */
bool run_large_trial(struct runners runners, uint64_t number, uint32_t pixels);

#endif
