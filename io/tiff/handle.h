/* libtiff, opened on one directory of an input. */
#ifndef IO_TIFF_HANDLE_H
#define IO_TIFF_HANDLE_H

#include <tiffio.h>

#include "io/input.h"
#include "io/util/file_map.h"

/* Must stay in place while it is open. */
struct tiff_handle {
    TIFF *tiff;
    struct input *input;
    const struct file_map *map; /* if not NULL, libtiff decodes from it and loads no strip whole */
    uint64_t position;
    uint64_t shift; /* added to the offsets of pixels */
    bool is_decoding;
    bool hit_end;
    char message[256]; /* the first that matters */
};

/* Set `input` and `map` first. Close the handle whatever the result. */
bool tiff_handle_open(struct tiff_handle *handle, uint64_t directory_offset);
void tiff_handle_close(struct tiff_handle *handle);

/* Whether the file has the lowest bit of each byte first. */
bool tiff_handle_reverses_bits(const struct tiff_handle *handle);

/* Fails, with libtiff's reason, unless a call `succeeded` and made up no pixels. */
bool tiff_handle_check(struct tiff_handle *handle, bool succeeded);

#endif
