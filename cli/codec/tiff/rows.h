/* The rows of one directory, from top to bottom. */
#ifndef CLI_TIFF_ROWS_H
#define CLI_TIFF_ROWS_H

#include "directory.h"
#include "handle.h"

struct tiff_rows {
    const struct tiff_directory *directory;
    struct tiff_layout layout; /* of `band` */
    bool by_scanline;
    struct tiff_handle *handles; /* one; for compressed scanlines, one for each plane */
    uint32_t handle_count;
    struct file_map *map;
    uint8_t *band; /* decoded chunks, plane by plane */
    uint64_t chunk_bytes;
    bool *is_absent; /* for each of them, in a sparse file */
    uint32_t next_row;
};

/* `siblings` counts the directories that are read at once, this one included. */
uint64_t tiff_rows_memory(const struct tiff_directory *directory, uint64_t siblings);

/* `map` is opened if it is needed. Close the rows whatever the result. */
bool tiff_rows_open(struct tiff_rows *rows, struct input *input, struct file_map *map,
                    const struct tiff_directory *directory, uint64_t siblings);

/* Puts a pixel's samples, of tiff_sample_type(), every `stride` bytes. */
bool tiff_rows_read(struct tiff_rows *rows, uint8_t *row, size_t stride);

/* Accepts zeroed ones. */
void tiff_rows_close(struct tiff_rows *rows);

#endif
