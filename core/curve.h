/* What all kinds of curve share: colour modes, output types and nodata. A kind of curve only says
 * how a tally becomes steps. */
#ifndef SPARSEHIST_CURVE_H
#define SPARSEHIST_CURVE_H

#include "format.h"
#include "histogram.h"
#include "steps.h"

struct sparsehist_curve {
    struct format format;
    sparsehist_color color;
    struct mapping mapping;
    struct channel_curve channels[];
};

/* Adds the steps for a tally of at least two keys, no more steps than keys. */
typedef void (*curve_shape)(const struct tally *tally, const struct mapping *mapping,
                            struct steps *steps);

sparsehist_status curve_new(curve_shape shape, const sparsehist_histogram *histogram,
                            const sparsehist_view *format, const sparsehist_curve_options *options,
                            sparsehist_curve **curve, sparsehist_error *error);

#endif
