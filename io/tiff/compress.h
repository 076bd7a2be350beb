/* The compressions, a chunk at a time. */
#ifndef IO_TIFF_COMPRESS_H
#define IO_TIFF_COMPRESS_H

#include "directory.h"
#include "io/writer.h"

/* 0 if there is no such name. */
uint16_t tiff_compression_named(const char *name);

/* For an input's compression, that of its output. */
uint16_t tiff_compression_after(uint16_t compression);

bool tiff_compression_has_predictor(uint16_t compression);

/* Fails, naming the way out, unless the layout's compression can hold its samples. */
bool tiff_compression_accepts(const struct writer *writer, const struct tiff_layout *layout);

/* Adds the tags that a reader needs for the layout's compression. */
void tiff_describe_compression(const struct tiff_layout *layout, struct tags *tags);

/* A chunk as the file is to hold it. */
struct tiff_stored {
    uint8_t *bytes; /* to be freed; NULL after a failure */
    size_t size;
    char message[128]; /* empty if memory was short */
};

/* Takes over `samples`, which are `rows` rows from malloc(). Any thread may call it. */
void tiff_store(const struct tiff_layout *layout, bool is_big_endian, unsigned quality,
                uint8_t *samples, uint32_t rows, struct tiff_stored *stored);

#endif
