/* Histograms that `count` saved, as inputs. */
#ifndef CLI_PIPELINE_SAVED_H
#define CLI_PIPELINE_SAVED_H

#include "io/input.h"
#include "options/options.h"

/* Whether an input is text, and no image. */
bool input_may_be_saved(struct input *input);

/* Reads such an input. `type` may be 0. */
bool saved_read(struct input *input, sparsehist_type type, sparsehist_histogram **histogram);

/* The same from a path that can only be that of a histogram. */
bool saved_load(const char *path, sparsehist_type type, sparsehist_histogram **histogram,
                struct failure *failure);

/* Fails if the options ask for what only an image can give. */
bool saved_suits_options(const sparsehist_histogram *histogram, const struct options *options,
                         const char *name, struct failure *failure);

struct image_summary saved_summarize(const sparsehist_histogram *histogram);

#endif
