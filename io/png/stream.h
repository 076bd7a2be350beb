/* A PNG from its first IDAT chunk on, if it is not interlaced and has 8 or 16 bits. It is several
 * times as fast as libpng, and refuses the same damage. ISA-L does let an incomplete Huffman code
 * pass where zlib does not, if the pixels decode and their checksum holds. */
#ifndef IO_PNG_STREAM_H
#define IO_PNG_STREAM_H

#include "io/reader.h"

struct png_stream;

struct png_shape {
    size_t row_bytes;
    size_t pixel_bytes;
    uint64_t height;
    bool is_16_bit;
};

/* The input stands after the length and name of the first IDAT chunk. NULL after a failure. */
struct png_stream *png_stream_new(struct reader *reader, struct png_shape shape,
                                  uint32_t chunk_length);
void png_stream_free(struct png_stream *stream);

/* Puts the next rows `stride` bytes apart. After the image's last it reads the rest of the file. */
bool png_stream_read(struct png_stream *stream, uint8_t *rows, size_t stride, uint64_t count);

#endif
