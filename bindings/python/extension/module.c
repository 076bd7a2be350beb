/* sparsehist._core: the C library with the least of Python around it. _core.pyi is its manual. */
#include "borrowed.h"
#include "dlpack.h"
#include "histogram.h"
#include "pixels.h"
#include "session.h"

static int fill(PyObject *module)
{
    if (add_borrowed_type(module) != 0 || PyModule_AddFunctions(module, histogram_functions) != 0 ||
        PyModule_AddFunctions(module, pixel_functions) != 0 ||
        PyModule_AddFunctions(module, dlpack_functions) != 0 ||
        PyModule_AddFunctions(module, session_functions) != 0)
        return -1;
    return PyModule_AddStringConstant(module, "version", sparsehist_version());
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)fill}, {0, NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "sparsehist._core", .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
