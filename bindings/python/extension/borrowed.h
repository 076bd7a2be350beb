/* A read-only buffer over memory that another object owns. */
#ifndef SPARSEHIST_PYTHON_BORROWED_H
#define SPARSEHIST_PYTHON_BORROWED_H

#include <Python.h>

int add_borrowed_type(PyObject *module);

/* The result keeps `owner` alive. */
PyObject *borrow_bytes(PyObject *module, PyObject *owner, const void *bytes, size_t size);

#endif
