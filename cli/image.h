/* What a file says about its pixels. The pixels themselves travel in strips: whole rows, packed,
 * channels interleaved, in the machine's byte order. The rows of all pages follow one another. */
#ifndef CLI_IMAGE_H
#define CLI_IMAGE_H

#include <sparsehist.h>
#include <stdbool.h>

enum {
    MOST_CHANNELS = 16
};

/* How the input was stored, for an output of the same format to follow. Zero if it was another. */
struct storage {
    struct {
        bool is_array;
        unsigned axes;
    } npy;
    struct {
        uint8_t sampling[4][2]; /* each component's, across and down */
        bool is_ycck;
        bool has_adobe_marker; /* readers take it to mean that CMYK is inverted */
    } jpeg;
};

struct image {
    sparsehist_type type;
    uint64_t width;
    uint64_t height;
    uint64_t pages;
    uint32_t channels; /* alpha included */
    bool has_alpha;    /* in the last channel */
    bool is_cmyk;
    uint64_t white; /* if the samples are shallower than their type; otherwise 0 */
    struct storage storage;
};

uint32_t image_color_channels(const struct image *image);

/* These two stop at UINT64_MAX. */
uint64_t image_pixels(const struct image *image);
uint64_t image_row_bytes(const struct image *image);

/* Of all pages; 0 if there are no pixels. */
uint64_t image_rows(const struct image *image);

/* "red", "alpha", "c5" and so on. */
const char *image_channel_name(const struct image *image, uint32_t channel);

/* Such as "640 x 480, RGB, u8". */
struct image_summary {
    char text[128];
};
struct image_summary image_summarize(const struct image *image);

static inline uint64_t saturating_product(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t saturating_sum(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline bool type_is_float(sparsehist_type type)
{
    return type == SPARSEHIST_F16 || type == SPARSEHIST_F32 || type == SPARSEHIST_F64;
}

#endif
