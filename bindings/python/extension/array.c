#include "array.h"

#include <string.h>

/* 0 if the library has no such type. */
static sparsehist_type type_of_format(const char *format, Py_ssize_t bytes)
{
    format += *format == '@' || *format == '=' || *format == (PY_LITTLE_ENDIAN ? '<' : '>');
    if (strlen(format) != 1)
        return 0;
    int kind = strchr("?BHILQ", *format)  ? 'u'
               : strchr("bhilq", *format) ? 'i'
               : strchr("efd", *format)   ? 'f'
                                          : 0;
    for (sparsehist_type type = SPARSEHIST_U8; type <= SPARSEHIST_F64; type++) {
        if (*sparsehist_type_name(type) == kind && sparsehist_type_size(type) == (size_t)bytes)
            return type;
    }
    return 0;
}

static bool read_numbers(PyObject *tuple, int count, int64_t *numbers)
{
    for (int i = 0; i < count && !PyErr_Occurred(); i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        numbers[i] = item ? PyLong_AsLongLong(item) : 0;
    }
    return !PyErr_Occurred();
}

static bool open_on_gpu(struct array *array, PyObject *description)
{
    PyObject *address, *shape, *strides, *rest;
    if (!PyArg_ParseTuple(description, "OIO!O!OOOO", &address, &array->type, &PyTuple_Type, &shape,
                          &PyTuple_Type, &strides, &rest, &rest, &rest, &rest))
        return false;
    if (PyTuple_Size(shape) > MAX_AXES) {
        PyErr_Format(PyExc_ValueError, "an array can have %d axes at most", MAX_AXES);
        return false;
    }
    array->memory = SPARSEHIST_MEMORY_CUDA;
    array->data = PyLong_AsVoidPtr(address);
    array->rank = (int)PyTuple_Size(shape);
    return read_numbers(shape, array->rank, array->shape) &&
           read_numbers(strides, array->rank, array->strides);
}

bool array_open(struct array *array, PyObject *object, bool is_written)
{
    Py_buffer *buffer = &array->buffer;
    buffer->obj = NULL;
    if (PyTuple_Check(object))
        return open_on_gpu(array, object);
    array->memory = SPARSEHIST_MEMORY_HOST;
    if (PyObject_GetBuffer(object, buffer, is_written ? PyBUF_RECORDS : PyBUF_RECORDS_RO) != 0)
        return false;
    array->data = buffer->buf;
    array->type = type_of_format(buffer->format, buffer->itemsize);
    array->rank = buffer->ndim;
    if (!array->type || array->rank > MAX_AXES) {
        PyErr_Format(PyExc_TypeError, "an array of the format '%s' holds no samples",
                     buffer->format);
        return false;
    }
    for (int axis = 0; axis < array->rank; axis++) {
        array->shape[axis] = buffer->shape[axis];
        array->strides[axis] = buffer->strides[axis];
    }
    return true;
}

void array_close(struct array *array)
{
    PyBuffer_Release(&array->buffer);
}
