/* Random test images: any layout, filled to provoke each path of a back end. */
#ifndef TESTS_BACKEND_IMAGE_H
#define TESTS_BACKEND_IMAGE_H

#include "value.h"

#define MAX_CHANNELS 9

enum pattern {
    PATTERN_NOISE,    /* any bits at all */
    PATTERN_FEW,      /* a handful of values, the type's extremes among them */
    PATTERN_CLOSE,    /* a narrow range somewhere */
    PATTERN_CLUSTERS, /* narrow ranges far apart */
    PATTERN_SPACED,   /* low bits that never vary, as in 12 bits stored high in 16 */
    PATTERN_FLAT,     /* long runs of one pixel */
    PATTERN_PHOTO,    /* a slow drift with noise, in the usual range of the type */
    PATTERN_OUTLIERS, /* a narrow range, and a rare value from anywhere */
    PATTERNS
};

struct image {
    sparsehist_view view; /* with exact strides */
    uint8_t *memory;      /* no larger than the samples need, so that a sanitiser sees overruns */
    size_t bytes;
    uint8_t *mask_memory;
};

/* Gives `shape` memory. Unless `packed`, its axes come in any order and direction, with gaps and
 * unaligned. Every byte starts as noise. */
struct image image_new(sparsehist_view shape, bool packed, uint64_t *random);
struct image image_copy(const struct image *image);
void image_free(struct image *image);

void image_fill(struct image *image, enum pattern pattern, uint64_t *random);
void image_add_mask(struct image *image, uint64_t *random);

uint64_t pixel_count(const sparsehist_view *view);
uint32_t color_channels(const sparsehist_view *view);

/* Pixels are numbered along x, then y, then pages. */
uint8_t *sample_at(const sparsehist_view *view, uint64_t pixel, uint32_t channel);
bool is_masked(const sparsehist_view *view, uint64_t pixel);

#endif
