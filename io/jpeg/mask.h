/* GDAL's mask of a JPEG. After the end marker come a zlib stream of a bit for each pixel, with no
 * padding between rows, and then the size of the JPEG itself in 4 bytes. */
#ifndef IO_JPEG_MASK_H
#define IO_JPEG_MASK_H

#include <zlib.h>

#include "io/reader.h"

/* Zero is one that is yet to be read. */
struct jpeg_mask {
    z_stream zlib;
    uint64_t position; /* in the file; 0 before the first read */
    bool is_high_bit_first;
    size_t bit;
    size_t bit_count;
    uint8_t packed[1 << 12];
    uint8_t bits[1 << 15]; /* room for two of the longest rows */
};

/* Where it starts in a seekable input; 0 if there is none. */
uint64_t jpeg_find_mask(struct input *input);

/* Whether a mask could start with these two bytes. */
bool jpeg_may_be_mask(const uint8_t start[2]);

/* Fills the block's mask. */
bool jpeg_read_mask(struct jpeg_mask *mask, struct reader *reader, struct block block);
void jpeg_close_mask(struct jpeg_mask *mask);

#endif
