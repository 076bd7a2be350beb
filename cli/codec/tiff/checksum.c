#include "checksum.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "unpack.h"

#define SUBTRACT_NEIGHBOURS(type, from, to, count, stride) \
    for (size_t i = (stride); i < (count); i++)            \
    ((type *)(to))[i] = (type)(((const type *)(from))[i] - ((const type *)(from))[i - (stride)])

/* Both are aligned, as they lie whole samples into memory from malloc(). */
static void subtract_neighbours(const void *from, void *restrict to, size_t count, size_t stride,
                                size_t size)
{
    memcpy(to, from, least(stride, count) * size);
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

/* Undoes what libtiff did to a row after inflating it. `room` holds two rows. */
static const uint8_t *row_as_inflated(TIFF *tiff, const struct tiff_layout *layout,
                                      const uint8_t *row, uint8_t *room)
{
    size_t bytes = tiff_chunk_row_bytes(layout);
    size_t size = greatest(layout->bits / 8, 1);
    size_t count = bytes / size;
    if (layout->predictor == PREDICTOR_FLOATINGPOINT) {
        for (size_t byte = 0; byte < size; byte++)
            copy_strided(row + (IS_BIG_ENDIAN ? byte : size - 1 - byte), size,
                         room + bytes + byte * count, 1, count, 1);
        subtract_neighbours(room + bytes, room, bytes, tiff_chunk_samples(layout), 1);
        return room;
    }
    if (layout->predictor == PREDICTOR_HORIZONTAL)
        subtract_neighbours(row, room, count, tiff_chunk_samples(layout), size);
    else
        memcpy(room, row, bytes);
    if (TIFFIsByteSwapped(tiff))
        swap_byte_order(room, count, size);
    return room;
}

/* Quicker than inflating again, and true of nearly every sound chunk. */
static bool matches_checksum(struct tiff_handle *handle, const struct tiff_layout *layout,
                             uint64_t end, const uint8_t *pixels, size_t rows)
{
    size_t row_bytes = tiff_chunk_row_bytes(layout);
    uint8_t *room = malloc(2 * row_bytes);
    uLong sum = adler32(0, NULL, 0);
    for (size_t y = 0; room && y < rows; y++)
        sum = adler32_z(sum, row_as_inflated(handle->tiff, layout, pixels + y * row_bytes, room),
                        row_bytes);
    free(room);
    uint8_t stored[4];
    return input_read_at(handle->input, end - sizeof stored, stored, sizeof stored) &&
           sum == number_load(stored, sizeof stored, true);
}

static bool inflates_to_its_end(struct tiff_handle *handle, uint64_t offset, uint64_t end)
{
    uint8_t in[1 << 14];
    uint8_t out[1 << 16];
    z_stream stream = {0};
    int status = inflateInit(&stream);
    while (status == Z_OK) {
        if (stream.avail_in == 0) {
            stream.next_in = in;
            stream.avail_in = (uInt)least(sizeof in, end - offset);
            if (!input_read_at(handle->input, offset, in, stream.avail_in))
                break;
            if (tiff_handle_reverses_bits(handle))
                TIFFReverseBits(in, stream.avail_in);
            offset += stream.avail_in;
        }
        stream.next_out = out;
        stream.avail_out = sizeof out;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

bool tiff_check_deflate(struct tiff_handle *handle, const struct tiff_layout *layout,
                        uint32_t chunk, const uint8_t *pixels, size_t rows)
{
    if (layout->compression != COMPRESSION_ADOBE_DEFLATE &&
        layout->compression != COMPRESSION_DEFLATE)
        return true;
    uint64_t offset = TIFFGetStrileOffset(handle->tiff, chunk);
    uint64_t end = offset + TIFFGetStrileByteCount(handle->tiff, chunk);
    return (pixels && matches_checksum(handle, layout, end, pixels, rows)) ||
           inflates_to_its_end(handle, offset, end) ||
           fail(handle->input->failure, handle->input->name,
                "cannot read this TIFF: its Deflate data are damaged");
}
