#include "checksum.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zlib.h>

#include "predictor.h"

/* Quicker than inflating again, and true of nearly every sound chunk. */
static bool matches_checksum(struct tiff_handle *handle, const struct tiff_layout *layout,
                             uint64_t end, const uint8_t *pixels, size_t rows)
{
    size_t row_bytes = tiff_chunk_row_bytes(layout);
    uint8_t *buffer = malloc(2 * row_bytes);
    uint32_t sum = 1;
    for (size_t y = 0; buffer && y < rows; y++) {
        tiff_predict_row(layout, TIFFIsByteSwapped(handle->tiff), pixels + y * row_bytes,
                         buffer + row_bytes, buffer);
        sum = isal_adler32(sum, buffer, row_bytes);
    }
    free(buffer);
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
            stream.avail_in = (uInt)min_u64(sizeof in, end - offset);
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
