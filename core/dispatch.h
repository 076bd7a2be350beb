/* Sends each block to the back end that a context's options and the plan choose. `error` is
 * never NULL, except in for_each_block(). */
#ifndef SPARSEHIST_DISPATCH_H
#define SPARSEHIST_DISPATCH_H

#include "context.h"

struct walk context_walk(const sparsehist_context *context, const struct view *source,
                         const struct view *destination, bool keeps_axes);

typedef sparsehist_status (*block_task)(sparsehist_context *context, const struct block *block,
                                        void *data, sparsehist_error *error);

/* Tells the progress. A block that the card has no room for is tried again in smaller ones. */
sparsehist_status for_each_block(sparsehist_context *context, struct walk walk, block_task task,
                                 void *data, sparsehist_error *error);

/* As the back end's. `view_pixels`, of the view that the block is from, are what has to repay
 * starting CUDA. A failure leaves the tallies empty. */
sparsehist_status dispatch_count(sparsehist_context *context, const struct key_recipe *recipes,
                                 uint32_t recipe_count, const struct block *block,
                                 uint64_t view_pixels, struct tally *tallies,
                                 sparsehist_error *error);
sparsehist_status dispatch_map(sparsehist_context *context, const struct mapping *const *mappings,
                               const struct block *block, uint64_t view_pixels,
                               sparsehist_error *error);
sparsehist_status dispatch_tiles(sparsehist_context *context, const struct tile_job *job,
                                 const struct block *block, sparsehist_error *error);

/* Pairs the codes of two blocks, on the card or in `job->pairs`, and says where they are. */
sparsehist_status dispatch_pairs(sparsehist_context *context, struct pair_job *job,
                                 const struct block blocks[2], sparsehist_view *pairs,
                                 sparsehist_error *error);

/* Where the work must run on the card and `view` is on the host, copies its samples there, so that
 * they travel once for all passes, and points `given` to them. Leaves both as they are if that
 * would crowd the card. The copy lasts until the next call, or dispatch_pairs(). */
sparsehist_status dispatch_stage(sparsehist_context *context, sparsehist_view *given,
                                 struct view *view, sparsehist_error *error);

#endif
