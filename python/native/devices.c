#include "native.h"

#include <gpuerg_private.h>

static void release_device(PyObject *capsule) {
    erg_device_release(PyCapsule_GetPointer(capsule, DEVICE_CAPSULE));
}

/* The capsule takes a reference of its own. */
static PyObject *wrap(erg_device *device) {
    PyObject *capsule = PyCapsule_New(device, DEVICE_CAPSULE, release_device);
    if (capsule)
        erg_device_retain(device);
    return capsule;
}

static PyObject *list_scope(erg_device_scope scope) {
    native_devices found;
    TRY_WAITING(erg_device_list(scope, found.items, MOST_DEVICES, &found.count));
    PyObject *list = PyList_New(0);
    for (size_t i = 0; i < found.count && i < MOST_DEVICES; i++) {
        if (list)
            native_append(&list, wrap(found.items[i]));
        erg_device_release(found.items[i]);
    }
    return list;
}

static PyObject *device_list(PyObject *module, PyObject *arguments) {
    int measurable;
    if (!PyArg_ParseTuple(arguments, "p", &measurable))
        return NULL;
    return list_scope(measurable ? ERG_DEVICES_MEASURABLE_GPUS : ERG_DEVICES_ALL);
}

static PyObject *default_gpus(PyObject *module, PyObject *unused) {
    return list_scope(ERG_DEVICES_DEFAULT_GPUS);
}

/* A back end that has lost GPUs counts as one. */
static PyObject *unreadable_gpu_count(PyObject *module, PyObject *unused) {
    size_t count;
    TRY_WAITING(erg_device_list(ERG_DEVICES_UNREADABLE_GPUS, NULL, 0, &count));
    erg_backend_report report = ERG_INIT(erg_backend_report);
    for (size_t i = 0; i < erg_backend_count(ERG_DEVICES_MEASURABLE_GPUS); i++)
        if (erg_backend_get_report(ERG_DEVICES_MEASURABLE_GPUS, i, &report) == ERG_OK &&
            (report.status == ERG_ERROR_TIMEOUT ||
             (report.status != ERG_OK && report.device_count > 0)))
            count++;
    return PyLong_FromSize_t(count);
}

static PyObject *device_find(PyObject *module, PyObject *arguments) {
    const char *selector;
    if (!PyArg_ParseTuple(arguments, "z", &selector))
        return NULL;
    erg_device *device;
    TRY_WAITING(selector ? erg_device_find(selector, &device) : erg_device_default(&device));
    PyObject *capsule = wrap(device);
    erg_device_release(device);
    return capsule;
}

static PyObject *device_identity(PyObject *module, PyObject *capsule) {
    erg_device *device;
    if (!native_to_device(capsule, &device))
        return NULL;
    erg_device_identity id = ERG_INIT(erg_device_identity);
    TRY_WAITING(erg_device_get_identity(device, &id));
    return Py_BuildValue("{sNsssssNsNsNsNsNsNsN}", TEXT(&id, name), "vendor",
                         erg_vendor_name(id.vendor), "kind", erg_device_kind_name(id.kind),
                         TEXT(&id, unique_id), TEXT(&id, uuid), TEXT(&id, pci), TEXT(&id, sensor),
                         TEXT(&id, driver_version), TEXT(&id, board_id), TEXT(&id, architecture));
}

static PyObject *device_has_own_work(PyObject *module, PyObject *capsule) {
    erg_device *device;
    return native_to_device(capsule, &device) ? PyBool_FromLong(erg_device_has_own_work(device))
                                              : NULL;
}

static PyObject *frameworks_of(const erg_device_info *info) {
    PyObject *list = PyList_New(0);
    for (uint32_t set = info->frameworks; list && set; set &= set - 1)
        native_append(&list, native_text(erg_framework_name(set & -set)));
    PyObject *tuple = list ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    return tuple;
}

static PyObject *device_info(PyObject *module, PyObject *capsule) {
    erg_device *device;
    if (!native_to_device(capsule, &device))
        return NULL;
    erg_device_info info = ERG_INIT(erg_device_info);
    TRY_WAITING(erg_device_get_info(device, &info));
    const char *framework = info.framework ? erg_framework_name(info.framework) : NULL;
    return Py_BuildValue("{szsNsNsNsNsNsNsN}", "framework", framework, "frameworks",
                         frameworks_of(&info), COUNT(&info, memory_total_bytes),
                         COUNT(&info, memory_free_bytes), COUNT(&info, compute_units),
                         COUNT(&info, max_work_group_size), TEXT(&info, compute_capability), "fp64",
                         info.fp64 < 0 ? native_none() : PyBool_FromLong(info.fp64));
}

static PyObject *device_power(PyObject *module, PyObject *capsule) {
    erg_device *device;
    if (!native_to_device(capsule, &device))
        return NULL;
    double watts;
    TRY_WAITING(erg_device_power(device, &watts));
    return native_number(watts);
}

static erg_status find_cuda_index(erg_device *device, int64_t *index) {
    void *handle;
    erg_status status = erg_device_get_native(device, ERG_FRAMEWORK_CUDA, &handle, NULL);
    *index = status == ERG_OK ? (intptr_t)handle : -1;
    return status == ERG_ERROR_FORKED ? status : ERG_OK;
}

static PyObject *device_cuda_index(PyObject *module, PyObject *capsule) {
    erg_device *device;
    if (!native_to_device(capsule, &device))
        return NULL;
    int64_t index;
    TRY_WAITING(find_cuda_index(device, &index));
    return native_count(index);
}

static void destroy_queue(PyObject *capsule) {
    erg_queue_destroy(PyCapsule_GetPointer(capsule, QUEUE_CAPSULE));
}

static PyObject *queue_borrow(PyObject *module, PyObject *arguments) {
    erg_device *device;
    PyObject *address;
    if (!PyArg_ParseTuple(arguments, "O&O", native_to_device, &device, &address))
        return NULL;
    void *stream = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred())
        return NULL;
    erg_queue *queue;
    TRY_WAITING(erg_queue_borrow(device, ERG_FRAMEWORK_CUDA, stream, &queue));
    PyObject *capsule = PyCapsule_New(queue, QUEUE_CAPSULE, destroy_queue);
    if (!capsule)
        erg_queue_destroy(queue);
    return capsule;
}

PyMethodDef native_device_methods[] = {
    {"device_list", device_list, METH_VARARGS, NULL},
    {"default_gpus", default_gpus, METH_NOARGS, NULL},
    {"unreadable_gpu_count", unreadable_gpu_count, METH_NOARGS, NULL},
    {"device_find", device_find, METH_VARARGS, NULL},
    {"device_identity", device_identity, METH_O, NULL},
    {"device_has_own_work", device_has_own_work, METH_O, NULL},
    {"device_info", device_info, METH_O, NULL},
    {"device_power", device_power, METH_O, NULL},
    {"device_cuda_index", device_cuda_index, METH_O, NULL},
    {"queue_borrow", queue_borrow, METH_VARARGS, NULL},
    {0},
};
