/* Files that stand in for memory. */
#ifndef IO_UTIL_SCRATCH_H
#define IO_UTIL_SCRATCH_H

#include <stdio.h>

#include "io/failure.h"

/* A file without a name, for what must be read twice or written out of order. */
struct scratch {
    FILE *stream; /* for its descriptor; NULL if closed */
    const char *blamed;
    struct failure *failure;
};

#define SIZE_UNKNOWN UINT64_MAX

/* In memory if `expected_size` is small, otherwise in $TMPDIR. Errors name the file `blamed`. */
bool scratch_open(struct scratch *scratch, uint64_t expected_size, const char *blamed,
                  struct failure *failure);
bool scratch_write(struct scratch *scratch, uint64_t offset, const void *bytes, size_t size);
bool scratch_read(struct scratch *scratch, uint64_t offset, void *bytes, size_t size);

/* Accepts a zeroed one. */
void scratch_close(struct scratch *scratch);

/* pread() and pwrite(), repeated until done. After an early end of the file, errno is 0. */
bool read_fully(FILE *stream, uint64_t offset, void *bytes, size_t size);
bool write_fully(FILE *stream, uint64_t offset, const void *bytes, size_t size);

/* A scratch file, mapped for reading, of which only a little stays resident. No other file is
 * mapped: if another program cut it short, the next access would raise SIGBUS. */
struct file_map {
    uint8_t *bytes; /* NULL if not open */
    uint64_t size;
    uint64_t touched;
};

/* `size` is above 0. The map outlasts scratch_close(). */
bool file_map_open(struct file_map *map, const struct scratch *scratch, uint64_t size);

/* Notes that about so many more bytes were brought in, and now and then lets them all go. */
void file_map_touch(struct file_map *map, uint64_t bytes);

/* Accepts a zeroed one. */
void file_map_close(struct file_map *map);

#endif
