/* PNG's ancillary chunks. libpng passes them through unread, since it rejects profiles that other
 * readers accept. */
#ifndef IO_PNG_CHUNKS_H
#define IO_PNG_CHUNKS_H

#include "io/reader.h"
#include "io/writer.h"

enum {
    PNG_MAX_CHUNK = 64 << 20
};

/* Keeps a chunk that will stay true, and notes what other formats can take from it. */
void png_take_chunk(struct reader *reader, const uint8_t name[4], const uint8_t *data, size_t size);

/* Fills `chunks->extras` with those that the output is to have. */
void png_gather_chunks(const struct writer *writer, struct metadata *chunks);

#endif
