/* A palette's indices, as colours or as themselves. */
#ifndef IO_UTIL_PALETTE_H
#define IO_UTIL_PALETTE_H

#include "io/image.h"

struct palette {
    void *entries; /* red, green, blue and alpha, each of `index_bytes` */
    uint32_t size;
    unsigned index_bytes; /* 1 or 2 */
    bool has_alpha;       /* some entry is not opaque */
    bool alpha_follows;   /* each stored index is followed by an alpha of its own size */
};

/* Gives `image` the type and channels of RGB or of indices, with alpha if there is any. */
void palette_describe(const struct palette *palette, bool keeps_indices, struct image *image);

/* Turns a row of stored indices into pixels of `image`. False if an index has no entry. */
bool palette_expand(const struct palette *palette, const struct image *image,
                    const uint8_t *indices, uint8_t *row);

#endif
