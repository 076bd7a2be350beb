/* Between a chunk's samples as they are stored and as they are in memory. */
#ifndef IO_TIFF_SAMPLES_H
#define IO_TIFF_SAMPLES_H

#include "directory.h"

/* Widens `pixels` of a chunk's row to tiff_sample_type(), and puts one every `stride` bytes. */
void tiff_unpack(const struct tiff_layout *layout, const uint8_t *from, size_t pixels, uint8_t *to,
                 size_t stride);

/* Copies `count` items of `size` bytes. */
void copy_strided(const uint8_t *from, size_t from_stride, uint8_t *to, size_t to_stride,
                  size_t count, size_t size);

/* Moves one sample of each pixel from the place `from` to `to`; those between close up. */
void move_sample(const struct image *image, struct block block, uint32_t from, uint32_t to);

/* Applies the predictor, and turns the samples round if the file `is_swapped`. `buffer` holds a
 * row. All three are aligned for the samples. */
void tiff_predict_row(const struct tiff_layout *layout, bool is_swapped, const uint8_t *row,
                      uint8_t *buffer, uint8_t *out);

#endif
