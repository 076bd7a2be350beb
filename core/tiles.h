/* Building the cells that rules/tiles.h describes. */
#ifndef SPARSEHIST_TILES_H
#define SPARSEHIST_TILES_H

#include "rules/tiles.h"

/* A copy of `shape` with its places and empty cells. NULL if memory is short. */
struct tiles *tiles_new(struct tiles shape, sparsehist_type input);
void tiles_free(struct tiles *tiles);

/* Draws a tile's curve from the counts in its bins. `clip` may be infinite. */
void tiles_draw(struct tiles *tiles, uint32_t column, uint32_t row, const uint64_t *counts,
                double clip);

#endif
