#include "native.h"

#include <gpuerg_private.h>

static int add_members(PyObject *module) {
    PyMethodDef *const tables[] = {native_benchmark_methods, native_device_methods,
                                   native_monitor_methods,   native_occupancy_methods,
                                   native_region_methods,    native_server_methods,
                                   native_tuner_methods,     NULL};
    for (PyMethodDef *const *table = tables; *table; table++)
        if (PyModule_AddFunctions(module, *table) < 0)
            return -1;
    return PyModule_AddStringConstant(module, "version", erg_version());
}

static PyObject *quantity_describe(PyObject *module, PyObject *arguments) {
    double value;
    const char *unit;
    if (!PyArg_ParseTuple(arguments, "ds", &value, &unit))
        return NULL;
    char text[ERG_NAME_SIZE];
    erg_quantity_describe(value, unit, text, sizeof text);
    return native_text(text);
}

static PyMethodDef methods[] = {{"quantity_describe", quantity_describe, METH_VARARGS, NULL}, {0}};
static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)add_members}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gpuerg._native",
                                 .m_methods = methods, .m_slots = slots};

PyMODINIT_FUNC PyInit__native(void) { /* NOLINT(readability-identifier-naming): Python's name. */
    return PyModuleDef_Init(&definition);
}
