/* Changes to a block that keep its look. NaN and the image's nodata keep their meaning. */
#ifndef CLI_PIPELINE_CONVERT_H
#define CLI_PIPELINE_CONVERT_H

#include "io/image.h"

/* Both round half up and clamp, and leave a pixel of alpha 0 alone. `channels` is a list of the
 * colour channels to change, or NULL for all. Signed samples are left alone. */
void divide_by_alpha(const struct image *image, struct block block, const char *channels);
void multiply_by_alpha(const struct image *image, struct block block, const char *channels);

/* Turns black into white. An integer nodata value turns with the rest: see inverted_nodata(). */
void invert_colors(const struct image *image, struct block block);
sparsehist_number inverted_nodata(const struct image *image);

#endif
