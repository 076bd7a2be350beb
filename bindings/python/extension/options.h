/* Converters for PyArg_Parse's "O&", from the tuples that _core.pyi describes. */
#ifndef SPARSEHIST_PYTHON_OPTIONS_H
#define SPARSEHIST_PYTHON_OPTIONS_H

#include <Python.h>
#include <sparsehist.h>

/* An operation with all its options. It points into the tuple that it was read from. */
struct recipe {
    sparsehist_operation operation;
    sparsehist_curve_options options;
    sparsehist_range range;
    sparsehist_clahe_options clahe;
    const sparsehist_histogram *reference;
};

int read_format(PyObject *object, void *view);
int read_count_options(PyObject *object, void *options);
int read_recipe(PyObject *object, void *recipe);

PyObject *object_of_number(sparsehist_number number);

#endif
