/* The library's histograms, in capsules. */
#ifndef SPARSEHIST_PYTHON_HISTOGRAM_H
#define SPARSEHIST_PYTHON_HISTOGRAM_H

#include <Python.h>
#include <sparsehist.h>

/* Takes it over, even if it fails. */
PyObject *wrap_histogram(sparsehist_histogram *histogram);

/* A converter to a const sparsehist_histogram *. */
int read_histogram(PyObject *capsule, void *histogram);

extern PyMethodDef histogram_functions[];

#endif
