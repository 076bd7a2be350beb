/* What the calls that count, draw and apply in one go have in common. */
#ifndef SPARSEHIST_OPERATION_H
#define SPARSEHIST_OPERATION_H

#include "view.h"

struct operation {
    sparsehist_context *context;
    const sparsehist_view *source;
    const sparsehist_view *destination;
    sparsehist_error *error;

    struct view from;
    struct view to;
    sparsehist_curve_options options; /* the caller's, with the destination's type */
    sparsehist_histogram *histogram;
    sparsehist_curve *curve; /* for the operation to draw */
};

/* Checks the views, and counts. `for_rgb` is the colour mode of a whole RGB image if the options
 * leave it open; AUTO leaves it to the usual rule. */
sparsehist_status operation_count(struct operation *operation,
                                  const sparsehist_curve_options *options,
                                  sparsehist_color for_rgb);

/* Applies the curve unless `status` is a failure, and frees all. */
sparsehist_status operation_apply(struct operation *operation, sparsehist_status status);

#endif
