/* Sends each block to the back end that a context's options and the cost model choose. `error` is
 * never NULL, except in for_each_block(). */
#ifndef SPARSEHIST_BACKEND_DISPATCH_H
#define SPARSEHIST_BACKEND_DISPATCH_H

#include "backend/context.h"

struct block_iterator context_blocks(const sparsehist_context *context, const struct view *source,
                                     const struct view *destination, bool keeps_axes);

typedef sparsehist_status (*block_task)(sparsehist_context *context, const struct block *block,
                                        void *data, sparsehist_error *error);

/* Gives `task` each block, whose place counts from `x`, `y`, and tells the progress. A block that
 * the GPU has no room for is tried again in smaller ones. */
sparsehist_status for_each_block(sparsehist_context *context, struct block_iterator iterator,
                                 uint64_t x, uint64_t y, block_task task, void *data,
                                 sparsehist_error *error);

/* As the back end's. `view_pixels`, of the view that the block is from, are what has to repay
 * starting CUDA. Counts stay on a GPU only if the work has to run there; `*has_stayed` tells. A
 * failure leaves the host part empty. */
sparsehist_status dispatch_count(sparsehist_context *context, struct count_job job,
                                 const struct block *block, uint64_t view_pixels,
                                 struct histogram_handle *histogram, bool *has_stayed,
                                 sparsehist_error *error);
sparsehist_status dispatch_read(sparsehist_context *context, const struct count_job *job,
                                uint32_t pages, const struct histogram_handle *histogram,
                                sparsehist_error *error);
sparsehist_status dispatch_build(sparsehist_context *context, const struct build_job *job,
                                 const struct resident *histogram, struct resident **curves,
                                 sparsehist_error *error);
/* Accepts NULL, and leaves it. */
void dispatch_release(sparsehist_context *context, struct resident **resident);
sparsehist_status dispatch_apply(sparsehist_context *context, struct curve_handle curves,
                                 const struct block *block, uint64_t view_pixels,
                                 sparsehist_error *error);
sparsehist_status dispatch_tiles(sparsehist_context *context, const struct tile_job *job,
                                 const struct block *block, sparsehist_error *error);

/* Pairs the codes of two blocks, on the GPU or in `job->pairs`, and says where they are. */
sparsehist_status dispatch_pairs(sparsehist_context *context, struct pair_job *job,
                                 const struct block blocks[2], sparsehist_view *pairs,
                                 sparsehist_error *error);

/* Where the work must run on the GPU and `view` is on the host, copies its samples there, so that
 * they travel once for all passes, and points `given` to them. Leaves both as they are if that
 * would crowd the GPU. The copy lasts until the next call, or dispatch_pairs(). */
sparsehist_status dispatch_stage(sparsehist_context *context, sparsehist_view *given,
                                 struct view *view, sparsehist_error *error);

#endif
