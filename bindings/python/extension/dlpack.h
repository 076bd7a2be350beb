/* Reading a DLPack capsule. */
#ifndef SPARSEHIST_PYTHON_DLPACK_H
#define SPARSEHIST_PYTHON_DLPACK_H

#include <Python.h>

extern PyMethodDef dlpack_functions[];

#endif
