/* Counting CLAHE's tiles, and drawing their curves. The public header has the rest. */
#ifndef SPARSEHIST_TILER_H
#define SPARSEHIST_TILER_H

#include "backend.h"

/* Gives each page of the block to its own tiler. They have one context and one shape. */
sparsehist_status tilers_add_pages(sparsehist_tiler *const *tilers, const struct block *block,
                                   sparsehist_error *error);

/* The bins of all tiles of one channel; 0 for options that a tiler would refuse. */
uint64_t tiler_bins(const sparsehist_view *page, const sparsehist_clahe_options *clahe,
                    const sparsehist_curve_options *options);

#endif
