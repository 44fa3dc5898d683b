/* A region here is one span on each of its devices. */
#include "native.h"

#define REGION_CAPSULE "gpuerg.region"

typedef struct {
    bool is_queued;
    Py_ssize_t count;
    erg_span *spans[];
} region;

static void release(region *r) {
    for (Py_ssize_t i = 0; i < r->count; i++)
        erg_span_release(r->spans[i]);
    PyMem_Free(r);
}

static void release_capsule(PyObject *capsule) {
    release(PyCapsule_GetPointer(capsule, REGION_CAPSULE));
}

/* A full stream makes the driver wait. The host's clock never does, and there, to take the GIL
 * back could cost a thousand times more than the region. */
static PyThreadState *release_gil_for(const region *r) {
    return r->is_queued ? PyEval_SaveThread() : NULL;
}

static bool retake_gil(PyThreadState *thread, erg_status status) {
    if (thread)
        PyEval_RestoreThread(thread);
    if (status != ERG_OK)
        native_raise(status);
    return status == ERG_OK;
}

static bool add_span(region *r, PyObject *place, const char *label) {
    r->is_queued = !PyCapsule_IsValid(place, DEVICE_CAPSULE);
    void *handle = PyCapsule_GetPointer(place, r->is_queued ? QUEUE_CAPSULE : DEVICE_CAPSULE);
    if (!handle)
        return false;
    PyThreadState *thread = release_gil_for(r);
    erg_status status = r->is_queued ? erg_region_begin_on(handle, label, &r->spans[r->count])
                                     : erg_region_begin(handle, label, &r->spans[r->count]);
    r->count += status == ERG_OK;
    return retake_gil(thread, status);
}

/* The places are all devices or all queues. */
static PyObject *region_begin(PyObject *module, PyObject *arguments) {
    PyObject *places;
    const char *label;
    if (!PyArg_ParseTuple(arguments, "O!s", &PyTuple_Type, &places, &label))
        return NULL;
    Py_ssize_t count = PyTuple_Size(places);
    region *r = PyMem_Calloc(1, sizeof *r + (size_t)count * sizeof(erg_span *));
    if (!r)
        return PyErr_NoMemory();
    while (r->count < count && add_span(r, PyTuple_GetItem(places, r->count), label))
        continue;
    PyObject *capsule =
        r->count == count ? PyCapsule_New(r, REGION_CAPSULE, release_capsule) : NULL;
    if (!capsule)
        release(r);
    return capsule;
}

static PyObject *region_end(PyObject *module, PyObject *capsule) {
    region *r = PyCapsule_GetPointer(capsule, REGION_CAPSULE);
    if (!r)
        return NULL;
    PyThreadState *thread = release_gil_for(r);
    erg_status status = ERG_OK;
    for (Py_ssize_t i = 0; i < r->count; i++) {
        erg_status ended = erg_region_end(r->spans[i]);
        /* A child that was forked inside the region may leave it in peace. */
        if (ended != ERG_OK && ended != ERG_ERROR_FORKED)
            status = ended;
    }
    return retake_gil(thread, status) ? native_none() : NULL;
}

/* Each device takes an equal part, so that the parts add up to it. */
static PyObject *region_set_work(PyObject *module, PyObject *arguments) {
    PyObject *capsule;
    double count;
    const char *unit;
    if (!PyArg_ParseTuple(arguments, "Ods", &capsule, &count, &unit))
        return NULL;
    region *r = PyCapsule_GetPointer(capsule, REGION_CAPSULE);
    if (!r)
        return NULL;
    for (Py_ssize_t i = 0; i < r->count; i++)
        if (!retake_gil(NULL, erg_region_set_work(r->spans[i], count / (double)r->count, unit)))
            return NULL;
    return native_none();
}

static PyObject *region_is_ready(PyObject *module, PyObject *capsule) {
    region *r = PyCapsule_GetPointer(capsule, REGION_CAPSULE);
    if (!r)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    bool is_ready = true;
    for (Py_ssize_t i = 0; is_ready && i < r->count; i++)
        is_ready = erg_span_is_ready(r->spans[i]);
    PyEval_RestoreThread(thread);
    return PyBool_FromLong(is_ready);
}

static PyObject *region_energy(PyObject *module, PyObject *capsule) {
    region *r = PyCapsule_GetPointer(capsule, REGION_CAPSULE);
    if (!r)
        return NULL;
    erg_energy total = ERG_INIT(erg_energy);
    for (Py_ssize_t i = 0; i < r->count; i++) {
        erg_energy part = ERG_INIT(erg_energy);
        TRY_WAITING(erg_span_energy(r->spans[i], &part));
        erg_energy_add(&total, &part);
    }
    return native_energy(&total);
}

/* ERG_ERROR_NOT_FOUND unless one of the devices knows the label. */
static erg_status add_up_label(const native_devices *devices, const char *label, erg_energy *total,
                               double *summed_seconds) {
    erg_status outcome = ERG_ERROR_NOT_FOUND;
    for (size_t i = 0; i < devices->count; i++) {
        erg_energy part = ERG_INIT(erg_energy);
        erg_status status = erg_label_energy(devices->items[i], label, &part, NULL);
        if (status == ERG_ERROR_NOT_FOUND)
            continue;
        if (status != ERG_OK)
            return status;
        *summed_seconds += part.seconds;
        outcome = erg_energy_add(total, &part);
    }
    return outcome;
}

static PyObject *label_energy(PyObject *module, PyObject *arguments) {
    native_devices devices;
    const char *label;
    if (!PyArg_ParseTuple(arguments, "O&s", native_to_devices, &devices, &label))
        return NULL;
    erg_energy total = ERG_INIT(erg_energy);
    double summed_seconds = 0;
    TRY_WAITING(add_up_label(&devices, label, &total, &summed_seconds));
    return Py_BuildValue("Nd", native_energy(&total), summed_seconds);
}

PyMethodDef native_region_methods[] = {
    {"region_begin", region_begin, METH_VARARGS, NULL},
    {"region_end", region_end, METH_O, NULL},
    {"region_set_work", region_set_work, METH_VARARGS, NULL},
    {"region_is_ready", region_is_ready, METH_O, NULL},
    {"region_energy", region_energy, METH_O, NULL},
    {"label_energy", label_energy, METH_VARARGS, NULL},
    {0},
};
