/* An interlaced PNG's last row is spread over the whole file. Its seven passes wait in a scratch
 * file, so that rows can be put together in order without the image in memory. */
#ifndef CLI_ADAM7_H
#define CLI_ADAM7_H

#include <png.h>

#include "scratch.h"

struct adam7 {
    uint32_t width;
    uint32_t height;
    size_t pixel_bytes;
    uint8_t *pass_row; /* with room for a whole row */
    uint64_t starts[PNG_INTERLACE_ADAM7_PASSES];
    struct scratch passes;
};

/* Reads all rows from `png`, which may leave by longjmp(). */
bool adam7_load(struct adam7 *adam7, png_structp png);
bool adam7_read_row(struct adam7 *adam7, uint32_t y, uint8_t *row);

#endif
