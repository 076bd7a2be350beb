#include "dlpack.h"

#include <stdbool.h>
#include <stdint.h>

/* The layouts of DLPack 1, as far as they are read here. */
struct tensor {
    void *data;
    int32_t device_type;
    int32_t device_index;
    int32_t rank;
    uint8_t type_code;
    uint8_t type_bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* in samples; NULL if packed */
    uint64_t byte_offset;
};

struct versioned_tensor {
    uint32_t major_version;
    uint32_t minor_version;
    void *manager;
    void (*deleter)(void *self);
    uint64_t flags;
    struct tensor tensor;
};

#define READ_ONLY 1

static PyObject *tuple_of(const int64_t *numbers, int32_t count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int32_t i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* The capsule is not consumed, so it keeps the memory, and frees it in the end. */
static PyObject *describe_tensor(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const struct tensor *tensor;
    bool is_read_only = false;
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        const struct versioned_tensor *whole = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        if (whole->major_version != 1)
            return PyErr_Format(PyExc_BufferError, "DLPack %u is not known", whole->major_version);
        tensor = &whole->tensor;
        is_read_only = whole->flags & READ_ONLY;
    } else if (!(tensor = PyCapsule_GetPointer(capsule, "dltensor"))) {
        return NULL;
    }
    return Py_BuildValue(
        "K(iii)NNi", (unsigned long long)(uintptr_t)tensor->data + tensor->byte_offset,
        tensor->type_code, tensor->type_bits, tensor->lanes, tuple_of(tensor->shape, tensor->rank),
        tensor->strides ? tuple_of(tensor->strides, tensor->rank) : Py_NewRef(Py_None),
        is_read_only);
}

PyMethodDef dlpack_functions[] = {
    {"describe_tensor", describe_tensor, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};
