/* Colour profiles, through Little CMS. Only the optional formats hold any, so a program that is
 * built without those lacks this part too. */
#ifndef IO_COLOR_H
#define IO_COLOR_H

#include "image.h"
#include "io/meta/metadata.h"

/* What the samples of a grey or RGB page mean. Zero is unknown. */
struct color_space {
    uint32_t colors;  /* 1 or 3 */
    struct bytes icc; /* empty for sRGB */
    bool is_declared; /* by the file, and not assumed */
    bool is_linear;
};

/* From one space to another. */
struct color_conversion;

struct color_library {
    /* From cICP or else an ICC profile; integers without either are sRGB. A profile that makes no
     * sense is none. False if memory is short. Free `icc` either way. */
    bool (*find_space)(const struct image *image, const struct metadata *metadata,
                       struct color_space *space);

    /* `type` is U8 or F32. NULL if a space is unknown, or if the two look the same. The result has
     * as many channels as `from`. */
    struct color_conversion *(*open)(const struct color_space *from, const struct color_space *to,
                                     sparsehist_type type);
    /* In place, on packed pixels without alpha. */
    void (*convert)(const struct color_conversion *conversion, void *pixels, uint32_t count);
    void (*close)(struct color_conversion *conversion);
};

/* Its address is NULL if it is not linked. */
extern const struct color_library color_library __attribute__((weak));

#endif
