/* Counting what --key and --channel ask for. */
#ifndef CLI_COUNTING_H
#define CLI_COUNTING_H

#include "pipeline.h"

bool check_counting_options(const struct options *options, struct failure *failure);

/* Gives each group of the current round its histogram. */
bool count_round(struct pipeline *pipeline);

/* The one histogram of all of an opened input, saved or an image. It lives until the pipeline is
 * closed. NULL after a failure. */
const sparsehist_histogram *count_whole(struct pipeline *pipeline);

/* Gives that histogram to the caller, with the image that it is of: of type 0 if it was saved. */
void hand_over_histogram(struct pipeline *pipeline, sparsehist_histogram **histogram,
                         struct image *image);

#endif
