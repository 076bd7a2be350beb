/* Cutting an output's chunks out of its rows, and compressing them side by side. */
#ifndef CLI_TIFF_CHUNKS_H
#define CLI_TIFF_CHUNKS_H

#include "compress.h"

struct tiff_chunk {
    const struct tiff_layout *layout;
    struct block band; /* the rows that it is a part of */
    size_t first_byte; /* of its samples in a pixel */
    size_t x;
    uint64_t *offset; /* 0 until it is written, unless its place is reserved */
    uint64_t *size;
    struct tiff_stored stored;
};

enum {
    CHUNKS_AT_ONCE = 64
};

/* Set the first three, and zero the rest. */
struct tiff_queue {
    struct writer *writer;
    bool is_big_endian;
    uint64_t *end; /* of the file */

    struct tiff_chunk chunks[CHUNKS_AT_ONCE];
    size_t count;
    uint64_t bytes;
};

/* The chunk's rows must stay until the queue is flushed. */
bool tiff_queue_add(struct tiff_queue *queue, struct tiff_chunk chunk);
bool tiff_queue_flush(struct tiff_queue *queue);

#endif
