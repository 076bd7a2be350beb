/* The header of NumPy's .npy format: a magic string, a version, a length and a Python dictionary
 * such as {'descr': '<u2', 'fortran_order': False, 'shape': (480, 640), }. */
#ifndef CLI_NPY_HEADER_H
#define CLI_NPY_HEADER_H

#include "input.h"
#include "output.h"

#define NPY_MAGIC "\x93NUMPY"

enum {
    NPY_MAGIC_SIZE = sizeof NPY_MAGIC - 1
};

enum npy_axis {
    NPY_PAGE,
    NPY_ROW,
    NPY_COLUMN,
    NPY_CHANNEL,
    NPY_MOST_AXES
};

/* What the first of so many axes means: (W,), (H, W), (H, W, C) or (P, H, W, C). */
static inline enum npy_axis npy_first_axis(unsigned axes)
{
    return axes == 4 ? NPY_PAGE : axes >= 2 ? NPY_ROW : NPY_COLUMN;
}

struct npy_header {
    sparsehist_type type;
    bool is_bool;
    bool is_swapped; /* not in the machine's byte order */
    bool is_fortran; /* the first axis varies fastest */
    unsigned axes;
    uint64_t shape[NPY_MOST_AXES];
};

bool npy_header_read(struct input *input, struct npy_header *header);

/* Declares the type and shape, in C order and the machine's byte order. */
bool npy_header_write(struct output *output, const struct npy_header *header);

#endif
