/* Work in the library without the GIL, and its errors as exceptions. */
#ifndef SPARSEHIST_PYTHON_SESSION_H
#define SPARSEHIST_PYTHON_SESSION_H

#include <Python.h>
#include <sparsehist.h>
#include <stdbool.h>

/* Sets the exception that `error` stands for, unless a callback has set one. Returns NULL. */
PyObject *raise_error(const sparsehist_error *error);

typedef sparsehist_status (*task)(sparsehist_context *context, void *job, sparsehist_error *error);

/* Runs `work` where `runner`, (device, index, algorithm, threads), says. Signal handlers run
 * between blocks. False with an exception. */
bool run_without_gil(PyObject *runner, task work, void *job);

extern PyMethodDef session_functions[];

#endif
