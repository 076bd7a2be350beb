#include "adam7.h"

#include <string.h>

bool adam7_load(struct adam7 *adam7, png_structp png)
{
    uint64_t offset = 0;
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        adam7->starts[pass] = offset;
        size_t size = PNG_PASS_COLS(adam7->width, pass) * adam7->pixel_bytes;
        for (uint32_t y = 0; size > 0 && y < PNG_PASS_ROWS(adam7->height, pass); y++) {
            png_read_row(png, adam7->pass_row, NULL);
            if (!scratch_write(&adam7->passes, offset, adam7->pass_row, size))
                return false;
            offset += size;
        }
    }
    return true;
}

bool adam7_read_row(struct adam7 *adam7, uint32_t y, uint8_t *row)
{
    size_t pixel_bytes = adam7->pixel_bytes;
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        size_t columns = PNG_ROW_IN_INTERLACE_PASS(y, pass) ? PNG_PASS_COLS(adam7->width, pass) : 0;
        size_t size = columns * pixel_bytes;
        uint64_t offset = adam7->starts[pass] + (y >> PNG_PASS_ROW_SHIFT(pass)) * size;
        if (!scratch_read(&adam7->passes, offset, adam7->pass_row, size))
            return false;
        for (size_t x = 0; x < columns; x++)
            memcpy(row + PNG_COL_FROM_PASS_COL(x, pass) * pixel_bytes,
                   adam7->pass_row + x * pixel_bytes, pixel_bytes);
    }
    return true;
}
