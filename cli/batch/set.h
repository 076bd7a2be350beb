/* One histogram of many files. */
#ifndef CLI_BATCH_SET_H
#define CLI_BATCH_SET_H

#include "batch.h"

/* Zero is empty. */
struct set {
    sparsehist_sum *sum;
    const char *first;       /* the file that the others must agree with */
    const char *first_image; /* the same, leaving saved histograms aside */
    struct image image;
    uint64_t files;
};

/* Takes the job's histogram. One that does not suit the others sets `failure` and not the job's:
 * there is no telling which of the two is the odd one. */
void set_add(struct set *set, struct job *job, struct failure *failure);

/* `*total` is NULL if nothing was added. */
bool set_take(struct set *set, sparsehist_histogram **total, struct failure *failure);
void set_free(struct set *set);

#endif
