#include "borrowed.h"

struct borrowed {
    PyObject base;
    PyObject *owner;
    const void *bytes;
    size_t size;
};

static int get_buffer(PyObject *object, Py_buffer *buffer, int flags)
{
    static const uint64_t nothing;
    const struct borrowed *self = (const struct borrowed *)object;
    return PyBuffer_FillInfo(buffer, object, (void *)(self->size ? self->bytes : &nothing),
                             (Py_ssize_t)self->size, 1, flags);
}

static void deallocate(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    Py_XDECREF(((struct borrowed *)object)->owner);
    PyObject_Free(object);
    Py_DECREF(type);
}

int add_borrowed_type(PyObject *module)
{
    static PyType_Slot slots[] = {
        {Py_bf_getbuffer, (void *)get_buffer}, {Py_tp_dealloc, (void *)deallocate}, {0, NULL}};
    static PyType_Spec spec = {"sparsehist._core.Borrowed", sizeof(struct borrowed), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    PyObject *type = PyType_FromSpec(&spec);
    int result = type ? PyModule_AddType(module, (PyTypeObject *)type) : -1;
    Py_XDECREF(type);
    return result;
}

PyObject *borrow_bytes(PyObject *module, PyObject *owner, const void *bytes, size_t size)
{
    PyObject *type = PyObject_GetAttrString(module, "Borrowed");
    struct borrowed *self = type ? PyObject_New(struct borrowed, (PyTypeObject *)type) : NULL;
    Py_XDECREF(type);
    if (self) {
        self->owner = Py_NewRef(owner);
        self->bytes = bytes;
        self->size = size;
    }
    return (PyObject *)self;
}
