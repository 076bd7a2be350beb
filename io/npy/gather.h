/* Copying a box out of an array in a file, whatever the order of its axes. */
#ifndef IO_NPY_GATHER_H
#define IO_NPY_GATHER_H

#include "io/util/file_map.h"

enum {
    BOX_AXES = 4
};

struct box {
    uint64_t offset; /* of its first sample in the file */
    uint64_t extents[BOX_AXES];
    uint64_t strides[BOX_AXES]; /* in bytes */
    size_t sample_size;
};

/* Packs the samples with the last axis fastest. Goes through the file once, from front to back. */
void gather_box(struct file_map *file, struct box box, uint8_t *packed);

#endif
