/* Comparing what contexts give with the oracle. Each check prints what differs. */
#ifndef TESTS_BACKEND_CHECK_H
#define TESTS_BACKEND_CHECK_H

#include "image.h"

struct runner {
    const char *name;
    sparsehist_context *context;
    const char *device;  /* where its report must say that the work ran */
    uint64_t max_pixels; /* that it can get through quickly */
};

struct runners {
    const struct runner *list;
    size_t count;
};

bool check_count(struct runners runners, const struct image *image,
                 const sparsehist_count_options *options);

/* `destination` is NULL to work in place. Neither image is changed. */
bool check_equalize(struct runners runners, const struct image *source,
                    const struct image *destination, const sparsehist_curve_options *options);

/* Small inputs that other tools get wrong, with their answers written out. */
bool check_known_answers(const struct runner *runner);

#endif
