/* The rows of one directory, from top to bottom. */
#ifndef IO_TIFF_ROWS_H
#define IO_TIFF_ROWS_H

#include "directory.h"

struct tiff_slot;

enum chunk_state {
    CHUNK_UNREAD,
    CHUNK_DECODED,
    CHUNK_ABSENT /* from a sparse file */
};

struct tiff_rows {
    const struct tiff_directory *directory;
    struct tiff_layout layout; /* of `bands` */
    bool by_scanline;
    struct tiff_handle *handles; /* one; for compressed scanlines, one for each plane */
    uint32_t handle_count;
    uint64_t siblings;
    struct file_map spool; /* a copy of strips that are too large for memory even as stored */
    uint8_t *stored_tile;  /* libtiff's buffer, if it is ours */
    const struct executor *executor;
    struct tiff_slot *slots; /* that decode in parallel; NULL until they are needed */
    uint32_t slot_count;
    uint32_t bands_at_once;
    uint8_t *bands; /* decoded chunks, band by band and plane by plane */
    uint64_t chunk_bytes;
    uint8_t *states; /* for each of them, a chunk_state */
    uint32_t next_row;
};

/* `siblings` counts the directories that are read at once, this one included. */
uint64_t tiff_rows_memory(const struct reader *reader, const struct tiff_directory *directory,
                          uint64_t siblings);

/* Close the rows whatever the result. */
bool tiff_rows_open(struct tiff_rows *rows, struct reader *reader,
                    const struct tiff_directory *directory, uint64_t siblings);

/* Puts a pixel's samples, of tiff_sample_type(), every `stride` bytes. */
bool tiff_rows_read(struct tiff_rows *rows, uint8_t *row, size_t stride);

/* Whether the rows lie in the file as they do in memory, and reading several of those. */
bool tiff_rows_are_plain(const struct tiff_rows *rows);
bool tiff_rows_read_plain(struct tiff_rows *rows, uint8_t *samples, uint64_t count);

/* Accepts zeroed ones. */
void tiff_rows_close(struct tiff_rows *rows);

#endif
