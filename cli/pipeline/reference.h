/* The reference of match: counted once, and again for each other colour space that inputs have. */
#ifndef CLI_PIPELINE_REFERENCE_H
#define CLI_PIPELINE_REFERENCE_H

#include "pipeline.h"

struct reference {
    struct options options; /* that it is read with */
    sparsehist_histogram *histogram;
    struct image image; /* of type 0 if the histogram was saved */
    struct color_space space;
    struct metadata units; /* GDAL's scale and offset */

    pthread_mutex_t lock;
    struct bytes versions; /* of struct version */
};

/* `options` are the command's. Call reference_close() whatever the result. */
bool reference_open(struct reference *reference, struct worker *worker,
                    const struct options *options, struct failure *failure);
void reference_close(struct reference *reference);

/* Sets the `reference` of an input's pipeline to suit a page. Any thread may call it. */
bool reference_choose(struct reference *reference, struct pipeline *pipeline, uint64_t page);

#endif
