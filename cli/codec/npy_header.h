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
    MAX_AXES
};

/* What each axis of an array means. */
struct npy_layout {
    unsigned axes;
    enum npy_axis meanings[MAX_AXES];
};

/* (W,), (H, W), (H, W, C) or (P, H, W, C). */
struct npy_layout npy_usual_layout(unsigned axes);

/* From letters such as "chw", each at most once. */
bool npy_parse_layout(const char *letters, struct npy_layout *layout);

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

#endif
