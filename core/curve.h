/* What all kinds of curve share: colour modes, output types and nodata. A kind of curve only says
 * how a tally becomes one channel's curve. */
#ifndef SPARSEHIST_CURVE_H
#define SPARSEHIST_CURVE_H

#include "histogram.h"
#include "view.h"

struct sparsehist_curve {
    struct format format;
    sparsehist_color color;
    uint64_t page_width; /* both 0 unless the curve depends on the place */
    uint64_t page_height;
    struct mapping mapping;
    struct channel_curve channels[];
};

struct drawing {
    const struct mapping *mapping;
    const struct tally *tally;
    struct selection channels; /* whose samples the tally counts; none under VALUE and LUMA */
    const void *parameters;
    const struct format *format;
};

struct curve_kind {
    /* Builds `curve` with lookup.h, or leaves it zeroed to keep the samples. Under VALUE and LUMA
     * the tally has two finite keys or more, and the samples cannot be kept. */
    sparsehist_status (*draw)(const struct drawing *drawing, struct channel_curve *curve,
                              sparsehist_error *error);
    const void *parameters;
    sparsehist_type output; /* the default; 0 is the input's type */
    bool needs_channels;    /* it has no VALUE and no LUMA */
    sparsehist_like like;   /* whose rule it is */
};

sparsehist_status curve_new(struct curve_kind kind, const sparsehist_histogram *histogram,
                            const sparsehist_view *format, const sparsehist_curve_options *options,
                            sparsehist_curve **curve, sparsehist_error *error);

/* Fails unless the curve suits a view whose first pixel is at `x`, `y` in its page. */
sparsehist_status curve_expect_view(const sparsehist_curve *curve, const struct view *view,
                                    uint64_t x, uint64_t y, sparsehist_error *error);

#endif
