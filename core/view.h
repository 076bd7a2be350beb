/* Where a view's samples lie, checked and with the strides filled in. */
#ifndef SPARSEHIST_VIEW_H
#define SPARSEHIST_VIEW_H

#include "format.h"

#define AXES 3 /* x, y, page */

struct layout {
    uint8_t *data;
    int64_t strides[AXES];
    int64_t channel_stride;
};

struct view {
    struct format format;
    uint64_t extents[AXES];
    uint64_t pixels;
    struct layout samples;
    struct layout mask; /* all zero if there is none */
    bool keeps_masked;
};

sparsehist_status view_read(const sparsehist_view *given, struct view *view,
                            sparsehist_error *error);

/* Reads only what a destination needs, and checks it against its source. */
sparsehist_status view_read_destination(const sparsehist_view *given, const struct view *source,
                                        struct view *destination, sparsehist_error *error);

/* A rectangle of one page of `given`, which was read as `view`, from `origin` on. */
sparsehist_view view_part(const sparsehist_view *given, const struct view *view,
                          const uint64_t origin[AXES], uint64_t width, uint64_t height);

#endif
