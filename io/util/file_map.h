/* A whole file, mapped for reading, of which only a little stays resident. */
#ifndef IO_UTIL_FILE_MAP_H
#define IO_UTIL_FILE_MAP_H

#include <stdio.h>

#include "io/failure.h"

struct file_map {
    uint8_t *bytes; /* NULL if not open */
    uint64_t size;
    uint64_t touched;
};

/* `size` is above 0. */
bool file_map_open(struct file_map *map, FILE *stream, uint64_t size, const char *name,
                   struct failure *failure);

/* Notes that about so many more bytes were brought in, and now and then lets them all go. */
void file_map_touch(struct file_map *map, uint64_t bytes);

/* Accepts a zeroed one. */
void file_map_close(struct file_map *map);

#endif
