/* Sends each block to the back end that a context's options and the plan choose. */
#ifndef SPARSEHIST_CONTEXT_H
#define SPARSEHIST_CONTEXT_H

#include "walk.h"

/* If `*context` is NULL, makes a default one and puts it in both places. Free `*own` either way. */
sparsehist_status context_or_default(sparsehist_context **context, sparsehist_context **own,
                                     sparsehist_error *error);

struct walk context_walk(const sparsehist_context *context, const struct view *source,
                         const struct view *destination, bool keeps_axes);

/* As a back end's count, for a block from a view of `view_pixels`. `error` is not NULL. */
sparsehist_status context_count(sparsehist_context *context, const struct key_recipe *recipes,
                                uint32_t recipe_count, const struct block *block,
                                uint64_t view_pixels, struct tally *tallies,
                                sparsehist_error *error);

sparsehist_status context_map(sparsehist_context *context, const struct mapping *mapping,
                              const struct block *block, sparsehist_error *error);

/* Fails if the caller cancels. */
sparsehist_status context_tell_progress(const sparsehist_context *context, const struct walk *walk,
                                        sparsehist_error *error);

/* For another thread: on the CPU, with one thread and no progress. */
sparsehist_status context_new_helper(const sparsehist_context *context,
                                     sparsehist_context **helper);

/* The most that it may use just now. */
uint32_t context_threads(const sparsehist_context *context);

bool context_requires_cuda(const sparsehist_context *context);

#endif
