#include "predictor.h"

#include <string.h>
#include <tiff.h>

#include "unpack.h"

#define SUBTRACT_NEIGHBOURS(type, from, to, count, stride) \
    for (size_t i = (stride); i < (count); i++)            \
    ((type *)(to))[i] = (type)(((const type *)(from))[i] - ((const type *)(from))[i - (stride)])

static void subtract_neighbours(const void *from, void *restrict to, size_t count, size_t stride,
                                size_t size)
{
    memcpy(to, from, min_u64(stride, count) * size);
    if (size == 1) {
        SUBTRACT_NEIGHBOURS(uint8_t, from, to, count, stride);
    } else if (size == 2) {
        SUBTRACT_NEIGHBOURS(uint16_t, from, to, count, stride);
    } else if (size == 4) {
        SUBTRACT_NEIGHBOURS(uint32_t, from, to, count, stride);
    } else {
        SUBTRACT_NEIGHBOURS(uint64_t, from, to, count, stride);
    }
}

void tiff_predict_row(const struct tiff_layout *layout, bool is_swapped, const uint8_t *row,
                      uint8_t *buffer, uint8_t *out)
{
    size_t bytes = tiff_chunk_row_bytes(layout);
    size_t size = max_u64(layout->bits / 8, 1);
    size_t count = bytes / size;
    if (layout->predictor == PREDICTOR_FLOATINGPOINT) {
        for (size_t byte = 0; byte < size; byte++)
            copy_strided(row + (IS_BIG_ENDIAN ? byte : size - 1 - byte), size,
                         buffer + byte * count, 1, count, 1);
        subtract_neighbours(buffer, out, bytes, tiff_chunk_samples(layout), 1);
        return;
    }
    if (layout->predictor == PREDICTOR_HORIZONTAL)
        subtract_neighbours(row, out, count, tiff_chunk_samples(layout), size);
    else
        memcpy(out, row, bytes);
    if (is_swapped)
        swap_byte_order(out, count, size);
}
