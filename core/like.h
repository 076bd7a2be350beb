/* Other libraries' rules, to the bit. Their arithmetic is kept in its order and precision. */
#ifndef SPARSEHIST_LIKE_H
#define SPARSEHIST_LIKE_H

#include "rules/tiles.h"

/* False for options that cannot be read: whoever reads them next says why. */
bool options_name_a_peer(const sparsehist_curve_options *options);

sparsehist_status like_equalize(const sparsehist_histogram *histogram,
                                const sparsehist_view *format,
                                const sparsehist_curve_options *options, sparsehist_curve **curve,
                                sparsehist_error *error);
sparsehist_status like_match(const sparsehist_histogram *histogram, const sparsehist_view *format,
                             const sparsehist_histogram *reference,
                             const sparsehist_curve_options *options, sparsehist_curve **curve,
                             sparsehist_error *error);
sparsehist_status like_check_clahe(const sparsehist_histogram *histogram,
                                   const sparsehist_view *format,
                                   const sparsehist_curve_options *options,
                                   sparsehist_error *error);

/* Pads the axes, and gives each sample a bin. */
void opencv_shape_tiles(struct tiles *shape, sparsehist_type type);
void opencv_draw_tile(struct tiles *tiles, size_t tile, const uint64_t *counts, double clip);

#endif
