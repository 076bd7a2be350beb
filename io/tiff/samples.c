#include "directory.h"

#include <math.h>
#include <string.h>

/* Highest bit first, whatever the file's byte order. */
static uint64_t load_bits(const uint8_t *row, uint64_t first_bit, unsigned bits)
{
    const uint8_t *byte = row + first_bit / 8;
    unsigned have = 8 - first_bit % 8;
    uint64_t value = *byte & ((1U << have) - 1);
    if (have >= bits)
        return value >> (have - bits);
    for (bits -= have; bits >= 8; bits -= 8)
        value = value << 8 | *++byte;
    return bits ? value << bits | byte[1] >> (8 - bits) : value;
}

/* A sign, 7 bits of exponent and 16 of fraction. A float holds each exactly. */
static uint32_t widen_float24(uint64_t bits)
{
    int exponent = (int)(bits >> 16 & 0x7f);
    uint32_t fraction = bits & 0xffff;
    float size = exponent == 0x7f ? (fraction ? NAN : INFINITY)
                 : exponent == 0  ? ldexpf((float)fraction, -78)
                                  : ldexpf((float)(fraction | 0x10000), exponent - 79);
    uint32_t wide;
    memcpy(&wide, &size, sizeof wide);
    return wide | (uint32_t)(bits >> 23) << 31;
}

static uint64_t load_sample(const struct tiff_layout *layout, const uint8_t *row, uint64_t index)
{
    unsigned bits = layout->bits;
    if (layout->sample_format == SAMPLEFORMAT_IEEEFP)
        return widen_float24(number_load(row + 3 * index, 3, IS_BIG_ENDIAN));
    /* GDAL and ImageMagick pack 24-bit integers as they do any odd depth, and libtiff then turns
     * them round in a big-endian file, as it does again on reading. */
    uint64_t sample = bits == 24 ? number_load(row + 3 * index, 3, !IS_BIG_ENDIAN)
                                 : load_bits(row, index * bits, bits);
    uint64_t sign = layout->sample_format == SAMPLEFORMAT_INT ? (uint64_t)1 << (bits - 1) : 0;
    return (sample ^ sign) - sign;
}

void tiff_unpack(const struct tiff_layout *layout, const uint8_t *from, size_t pixels, uint8_t *to,
                 size_t stride)
{
    size_t size = sparsehist_type_size(tiff_sample_type(layout));
    size_t samples = tiff_chunk_samples(layout);
    if (layout->bits == 8 * size) {
        copy_strided(from, samples * size, to, stride, pixels, samples * size);
    } else if (layout->bits == 1 && samples == 1 && layout->sample_format != SAMPLEFORMAT_INT) {
        for (size_t x = 0; x < pixels; x++)
            to[x * stride] = from[x / 8] >> (7 - x % 8) & 1;
    } else {
        for (size_t x = 0; x < pixels; x++) {
            for (size_t s = 0; s < samples; s++)
                number_store(to + x * stride + s * size, load_sample(layout, from, x * samples + s),
                             (unsigned)size, IS_BIG_ENDIAN);
        }
    }
}

void move_sample(const struct image *image, struct block block, uint32_t from, uint32_t to)
{
    size_t size = sparsehist_type_size(image->type);
    size_t low = min_u64(from, to) * size;
    size_t between = max_u64(from, to) * size - low;
    uint8_t *pixel = block.samples;
    for (size_t left = from == to ? 0 : block.rows * image->width; left > 0; left--) {
        uint8_t moved[sizeof(uint64_t)];
        memcpy(moved, pixel + from * size, size);
        memmove(pixel + low + (from < to ? 0 : size), pixel + low + (from < to ? size : 0),
                between);
        memcpy(pixel + to * size, moved, size);
        pixel += image_pixel_bytes(image);
    }
}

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
