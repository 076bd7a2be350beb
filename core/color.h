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

/* `implied`, unless it is AUTO, is the mode for options that leave the choice open. */
sparsehist_status coloring_read(const sparsehist_curve_options *options,
                                const struct format *format, sparsehist_color implied,
                                struct coloring *coloring, sparsehist_error *error);

/* The key that a mode's curve is built from. */
sparsehist_key color_key(sparsehist_color color);

const char *color_name(sparsehist_color color);
const char *like_name(sparsehist_like like);

#endif
