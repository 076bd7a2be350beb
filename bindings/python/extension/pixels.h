/* The functions that read or write pixels. */
#ifndef SPARSEHIST_PYTHON_PIXELS_H
#define SPARSEHIST_PYTHON_PIXELS_H

#include <Python.h>

extern PyMethodDef pixel_functions[];

#endif
