/* The loops that apply a curve to a span. `visible` marks the pixels that
 * are not transparent, as span_not_transparent() does. */
#ifndef SPARSEHIST_CPU_APPLY_APPLY_H
#define SPARSEHIST_CPU_APPLY_APPLY_H

#include "cpu/simd/kernels.h"
#include "cpu/span.h"
#include "pixel/clahe.h"

/* One colour channel, under MAP_EACH. */
void apply_channel_generic(const struct mapping *mapping, const struct span *span, uint32_t channel,
                           const uint8_t *visible);

/* Red, green and blue, under the other modes. */
void apply_rgb_generic(const struct mapping *mapping, const struct span *span,
                       const uint8_t *visible);

void apply_rgb_through_transfer(const struct kernels *kernels, const struct mapping *mapping,
                                const struct span *span, const uint8_t *visible);

/* mix_sample() of one channel of the source and of `results`, into the destination. */
void mix_channel(const struct mapping *mapping, const struct span *span, uint32_t channel,
                 const struct raster *results);

void apply_alpha(const struct mapping *mapping, const struct span *span);

/* CLAHE's output levels for `count` samples that lie in a row from `x`, `y` on. */
void blend_levels(sparsehist_type input, sparsehist_type output, const struct tiles *tiles,
                  uint64_t x, uint64_t y, const uint64_t *samples, size_t count, uint64_t *levels);

/* The same and faster, for a channel of u8 or u16 samples that are all valid and keep their type.
 */
void blend_channel(sparsehist_type type, const struct tiles *tiles, const struct span *span,
                   uint32_t channel);

/* The same for OpenCV's tiles. */
void blend_channel_opencv(sparsehist_type type, const struct opencv_tiles *tiles,
                          const struct span *span, uint32_t channel);

#endif
