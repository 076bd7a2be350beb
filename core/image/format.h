/* What a view's samples mean, checked and with the defaults filled in. */
#ifndef SPARSEHIST_IMAGE_FORMAT_H
#define SPARSEHIST_IMAGE_FORMAT_H

#include "image/type.h"

struct format {
    sparsehist_type type;
    uint32_t channels;
    uint32_t color_channels; /* `channels`, or one fewer if the last is alpha */
    sparsehist_model model;
    bool has_nan;
    bool is_inverted;
    bool is_linear;
    bool skips_transparent;
    bool is_rgb;
    uint32_t rgb[3]; /* if so, the channels of red, green and blue */
    uint64_t white;  /* the key of white */
    struct nodata nodata;
    struct nodata reserved; /* that results avoid: `nodata`, even if such samples count */
};

sparsehist_status format_read(const sparsehist_view *view, struct format *format,
                              sparsehist_error *error);

/* Its type, channels, model, alpha, white and sense. */
sparsehist_view format_as_view(const struct format *format);

/* Fails, with the first difference, unless samples mean the same in both. */
sparsehist_status format_expect(const struct format *expected, const struct format *found,
                                sparsehist_error *error);

static inline bool format_is_grey(const struct format *format)
{
    return format->color_channels == 1;
}

/* Some of a format's channels: those listed, or else the first `count`. */
struct selection {
    const uint32_t *listed;
    uint32_t count;
};

/* An empty list selects the first `available` channels, and no list may go beyond them. */
sparsehist_status selection_read(const struct format *format, uint32_t available,
                                 const uint32_t *channels, uint64_t channel_count,
                                 struct selection *selection, sparsehist_error *error);

static inline uint32_t selection_channel(struct selection selection, uint32_t index)
{
    return selection.listed ? selection.listed[index] : index;
}

#endif
