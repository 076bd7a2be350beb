/* Looking samples up in the tiles around them. */
#ifndef SPARSEHIST_CPU_BLEND_H
#define SPARSEHIST_CPU_BLEND_H

#include "rules/tiles.h"
#include "span.h"

/* The output levels of `count` samples that lie in a row from `x`, `y` on. */
void blend_levels(sparsehist_type input, sparsehist_type output, const struct tiles *tiles,
                  uint64_t x, uint64_t y, const uint64_t *samples, size_t count, uint64_t *levels);

/* The same and faster, for a channel of u8 or u16 samples that are all valid and keep their type.
 */
void blend_channel(sparsehist_type type, const struct tiles *tiles, const struct span *span,
                   uint32_t channel);

/* blend_channel() for padded tiles. */
void blend_like_opencv(sparsehist_type type, const struct tiles *tiles, const struct span *span,
                       uint32_t channel);

#endif
