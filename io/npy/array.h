/* NumPy's .npy format. Its header is a magic string, a version, a length and a Python dictionary
 * such as {'descr': '<u2', 'fortran_order': False, 'shape': (480, 640), }. */
#ifndef IO_NPY_ARRAY_H
#define IO_NPY_ARRAY_H

#include "io/image.h"
#include "io/input.h"
#include "io/output.h"
#include "io/util/scratch.h"

#define NPY_MAGIC "\x93NUMPY"

enum {
    NPY_MAGIC_SIZE = sizeof NPY_MAGIC - 1
};

struct npy_header {
    sparsehist_type type;
    bool is_bool;
    bool is_swapped; /* not in the machine's byte order */
    bool is_fortran; /* the first axis varies fastest */
    unsigned axes;
    uint64_t shape[MAX_AXES];
};

bool npy_header_read(struct input *input, struct npy_header *header);

/* Declares the type and shape, in C order and the machine's byte order. */
bool npy_header_write(struct output *output, const struct npy_header *header);

/* ---- Copying a box out of an array in a file, whatever the order of its axes ---- */

enum {
    BOX_AXES = 4
};

struct box {
    uint64_t offset; /* of its first sample in the file */
    uint64_t extents[BOX_AXES];
    uint64_t strides[BOX_AXES]; /* in bytes */
    size_t sample_size;
};

/* It is read and not mapped, so that a file which shrinks is an error and no SIGBUS. */
struct array_file {
    bool (*read)(void *data, uint64_t offset, void *bytes, size_t size);
    void *data;
};

/* Packs the samples with the last axis fastest. Goes through the file once, from front to back.
 * False if a read failed, or else memory is short. */
bool gather_box(struct array_file file, struct box box, uint8_t *packed);

#endif
