/* PNG's chunks: the ancillary ones, and the stream of pixels. */
#ifndef IO_PNG_CHUNKS_H
#define IO_PNG_CHUNKS_H

#include "io/reader.h"
#include "io/writer.h"

/* libpng passes ancillary chunks through unread, since it rejects profiles that other readers
 * accept. */
enum {
    PNG_MAX_CHUNK = 64 << 20
};

/* Keeps a chunk that will stay true, and notes what other formats can take from it. */
void png_take_chunk(struct reader *reader, const uint8_t name[4], const uint8_t *data, size_t size);

/* Reads the rest of the file, from the end of the chunk in which the pixels end. */
bool png_read_ending(struct reader *reader);
bool png_is_chunk_name(const uint8_t name[4]);

/* Fills `chunks->extras` with those that the output is to have. */
void png_gather_chunks(const struct writer *writer, struct metadata *chunks);

/* A PNG from its first IDAT chunk on, if it is not interlaced and has 8 or 16 bits. It is several
 * times as fast as libpng, and refuses the same damage. ISA-L does let an incomplete Huffman code
 * pass where zlib does not, if the pixels decode and their checksum holds. */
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

/* Puts the next rows `stride` bytes apart. After the image's last it reads to the chunk's end. */
bool png_stream_read(struct png_stream *stream, uint8_t *rows, size_t stride, uint64_t count);

#endif
