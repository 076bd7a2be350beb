/* A block's samples as the kernels read them, and their way there and back. */
#ifndef SPARSEHIST_CUDA_PIXELS_H
#define SPARSEHIST_CUDA_PIXELS_H

#include "backend/backend.h"
#include "cuda/workspace.h"

/* On the GPU, and aligned. The pixels of a page are numbered row by row, and evenly spaced. */
struct Pixels {
    uint8_t *data;
    uint32_t count;       /* in each page */
    int64_t pixel_stride; /* in bytes */
    int64_t channel_stride;
    int64_t page_stride;

    /* The same from that page on. */
    Pixels from_page(uint32_t page) const
    {
        Pixels rest = *this;
        rest.data = data == nullptr ? nullptr : data + page * page_stride;
        return rest;
    }
};

/* Where they are if that will do; otherwise copied into `buffer`. */
Pixels source_of(Workspace &work, const struct block &block, sparsehist_type type,
                 Buffer buffer = Buffer::SOURCE);

/* A byte a pixel; without data if the block has no mask. */
Pixels mask_of(Workspace &work, const struct block &block, Buffer buffer = Buffer::MASK);

/* Where a kernel is to write the block's destination. */
Pixels destination_of(Workspace &work, const struct block &block, sparsehist_type type);

/* Takes `pixels` to the block's destination, unless they are there. */
void deliver(Workspace &work, const Pixels &pixels, const struct block &block,
             sparsehist_type type);

/* From the source on the host to the destination on the GPU. */
void copy_to_gpu(Workspace &work, const struct block &block, sparsehist_type type);

/* On the GPU, with any strides. */
void copy_samples(Workspace &work, const struct block &block, uint32_t channels,
                  sparsehist_type type, const raster &from, const raster &to);

#endif
