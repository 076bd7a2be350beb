/* Curve options, checked against a format and with the colour mode settled. */
#ifndef SPARSEHIST_COLOR_H
#define SPARSEHIST_COLOR_H

#include "format.h"

struct coloring {
    sparsehist_color color;    /* never AUTO */
    bool by_brightness;        /* VALUE or LUMA on RGB: one key speaks for the whole pixel */
    struct selection channels; /* those that change; points into the options */
    sparsehist_type output;
    sparsehist_like like;
};

/* Checks all that needs no format. */
sparsehist_status curve_options_read(const sparsehist_curve_options *given,
                                     sparsehist_curve_options *options, sparsehist_error *error);

/* Where the options leave the mode open, it is the operation's default. */
sparsehist_status coloring_for(sparsehist_operation operation,
                               const sparsehist_curve_options *options, const struct format *format,
                               struct coloring *coloring, sparsehist_error *error);

/* The same with the mode that a histogram implies, or if that is AUTO, equalize's default. */
sparsehist_status coloring_read(const sparsehist_curve_options *options,
                                const struct format *format, sparsehist_color implied,
                                struct coloring *coloring, sparsehist_error *error);

/* The key that a mode's curve is built from. */
sparsehist_key color_key(sparsehist_color color);

const char *like_name(sparsehist_like like);

#endif
