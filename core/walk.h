/* Cutting a view into blocks, in the order that its samples lie in memory. */
#ifndef SPARSEHIST_WALK_H
#define SPARSEHIST_WALK_H

#include "backend.h"
#include "view.h"

enum walk_layout {
    WALK_SOURCE,
    WALK_MASK,
    WALK_DESTINATION,
    WALK_LAYOUTS
};

struct walk {
    struct layout layouts[WALK_LAYOUTS];
    uint64_t extents[AXES];
    uint64_t position[AXES];
    uint32_t channels;
    uint32_t block_pixels;
    uint64_t done; /* pixels in the blocks given out so far */
    uint64_t total;
};

/* With a destination the walk leaves the mask out, unless masked pixels are kept. With
 * `keeps_axes`, blocks lie as in the view and say where. */
struct walk walk_start(const struct view *source, const struct view *destination,
                       uint32_t block_pixels, bool keeps_axes);

/* False when no block is left. */
bool walk_next(struct walk *walk, struct block *block);

/* Takes the latest block back, to give its pixels in smaller ones. False if it is one pixel. */
bool walk_retreat(struct walk *walk, const struct block *block);

#endif
