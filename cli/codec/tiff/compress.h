/* libtiff's compressions, a chunk at a time. */
#ifndef CLI_TIFF_COMPRESS_H
#define CLI_TIFF_COMPRESS_H

#include "directory.h"

#define TIFF_COMPRESSION_NAMES "none, deflate, lzw, zstd, lzma, packbits, lerc, webp or jpeg"

/* 0 if there is no such name. */
uint16_t tiff_compression_named(const char *name);

/* For an input's compression, that of its output. */
uint16_t tiff_compression_after(uint16_t compression);

bool tiff_compression_has_predictor(uint16_t compression);

/* Fails, naming the way out, unless the layout's compression can hold its samples. */
bool tiff_compression_accepts(const struct writer *writer, const struct tiff_layout *layout);

/* Adds the tags that a reader needs for the layout's compression. */
void tiff_describe_compression(const struct tiff_layout *layout, struct tags *tags);

/* Replaces `stored` by `rows` rows of `chunk` as the file is to hold them. Spoils the chunk. */
bool tiff_compress(const struct writer *writer, const struct tiff_layout *layout,
                   bool is_big_endian, uint8_t *chunk, uint32_t rows, struct bytes *stored);

#endif
