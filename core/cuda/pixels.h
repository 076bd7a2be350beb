/* A block's samples on the card, and their way there and back. */
#ifndef SPARSEHIST_CUDA_PIXELS_H
#define SPARSEHIST_CUDA_PIXELS_H

#include "rules.h"
#include "workspace.h"

/* Aligned and without gaps, whatever the host's strides: interleaved, or in planes if the host's
 * are. Pixels are numbered row by row. */
struct Pixels {
    void *data;
    uint32_t count;
    uint32_t pixel_stride; /* in samples */
    uint32_t channel_stride;
};

Pixels upload_source(Workspace &work, const struct block &block, sparsehist_type type);
/* A byte a pixel; NULL if the block has no mask. */
const uint8_t *upload_mask(Workspace &work, const struct block &block);

Pixels reserve_destination(Workspace &work, const struct block &block, sparsehist_type type);
void download_destination(Workspace &work, const Pixels &pixels, const struct block &block,
                          sparsehist_type type);

#endif
