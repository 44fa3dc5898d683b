#include "native.h"

#include <math.h>

PyObject *native_raise(erg_status status) {
    PyObject *message =
        native_text(*erg_last_error() ? erg_last_error() : erg_status_string(status));
    PyObject *errors = message ? PyImport_ImportModule("gpuerg._errors") : NULL;
    PyObject *type = errors ? PyObject_CallMethod(errors, "type_of", "i", (int)status) : NULL;
    if (type)
        PyErr_SetObject(type, message);
    Py_XDECREF(type);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return NULL;
}

PyObject *native_number(double value) {
    return isnan(value) ? native_none() : PyFloat_FromDouble(value);
}

PyObject *native_count(int64_t value) {
    return value < 0 ? native_none() : PyLong_FromLongLong(value);
}

PyObject *native_text(const char *text) {
    return *text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace") : native_none();
}

void native_append(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) < 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *warnings_of(const erg_energy *energy) {
    PyObject *list = PyList_New(0);
    for (uint32_t bit = 1; list && bit; bit <<= 1) {
        if (!(energy->warnings & bit))
            continue;
        char text[1024];
        erg_warning_describe((erg_warning)bit, energy, text, sizeof text);
        native_append(&list,
                      Py_BuildValue("sN", erg_warning_name((erg_warning)bit), native_text(text)));
    }
    return list;
}

PyObject *native_energy(const erg_energy *energy) {
    const char *method = energy->method == ERG_METHOD_NONE ? NULL : erg_method_name(energy->method);
    return Py_BuildValue(
        "{sNsNsNsNsNsNsNszsNsNsNsN}", NUMBER(energy, joules), NUMBER(energy, joules_error),
        NUMBER(energy, dynamic_joules), NUMBER(energy, seconds), NUMBER(energy, mean_watts),
        NUMBER(energy, peak_watts), NUMBER(energy, idle_watts), "method", method,
        NUMBER(energy, coverage), COUNT(energy, sample_count), "warnings", warnings_of(energy),
        "board_joules",
        native_number(energy->board_joules > 0 ? energy->board_joules : energy->joules));
}

int native_to_device(PyObject *capsule, void *device) {
    *(erg_device **)device = PyCapsule_GetPointer(capsule, DEVICE_CAPSULE);
    return *(erg_device **)device != NULL;
}

int native_to_devices(PyObject *tuple, void *devices) {
    native_devices *converted = devices;
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count > MOST_DEVICES)
        PyErr_Format(PyExc_ValueError, "there are more than %d devices", MOST_DEVICES);
    if (count < 0 || count > MOST_DEVICES)
        return 0;
    converted->count = (size_t)count;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!native_to_device(PyTuple_GetItem(tuple, i), &converted->items[i]))
            return 0;
    return 1;
}
