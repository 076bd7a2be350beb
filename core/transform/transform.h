/* What the calls on one view need of a transform besides its public calls. */
#ifndef SPARSEHIST_TRANSFORM_TRANSFORM_H
#define SPARSEHIST_TRANSFORM_TRANSFORM_H

#include "curve/curve.h"

#include <pthread.h>

struct image_state {
    const sparsehist_histogram *histogram;
    const sparsehist_curve *curve;
    sparsehist_histogram *own_histogram; /* those two, unless they are borrowed */
    sparsehist_curve *own_curve;
    sparsehist_tiler *tiler;
};

struct sparsehist_transform {
    sparsehist_context *context;
    sparsehist_context *own_context; /* if the caller gave none */
    sparsehist_view page;            /* its format and size */
    uint64_t output_size[2];         /* of the page that it applies to */
    struct curve_spec spec;
    const sparsehist_histogram *given;
    bool keeps_counts;
    bool has_counts; /* the pass over the image counts, and does not only look for NaN */
    bool is_empty;
    bool is_last_page; /* so the histogram can go once its tiles are built */

    sparsehist_pass pass;
    sparsehist_transform_info info;
    sparsehist_counter *counter; /* during the image pass, and while the curves are resident */
    struct resident *resident;   /* the curves of all images, if a GPU has built them */
    pthread_mutex_t fork_lock;
    sparsehist_error failure;
    uint32_t failed_image;

    uint32_t image_count; /* several only for a batch that goes to the GPU in one block */
    struct image_state images[];
};

/* `spec` is borrowed, and so is `given`, which may be NULL. */
sparsehist_status transform_new(sparsehist_context *context, const struct curve_spec *spec,
                                const sparsehist_view *page, const sparsehist_histogram *given,
                                uint32_t images, sparsehist_transform **transform,
                                sparsehist_error *error);

/* For a block with a page for each image. */
sparsehist_status transform_add_block(sparsehist_transform *transform, const struct block *block,
                                      sparsehist_error *error);
sparsehist_status transform_apply_block(sparsehist_transform *transform, const struct block *block,
                                        sparsehist_error *error);

/* Over all pixels, the one that applies included. */
uint32_t transform_passes(const struct curve_spec *spec, const sparsehist_histogram *given);

#endif
