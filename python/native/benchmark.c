#include "native.h"

#include <gpuerg_private.h>

typedef struct {
    PyObject *submit;
    PyObject *finish;
    PyThreadState *thread; /* while the GIL is released */
} callbacks;

/* An exception stays set, and ends the benchmark. */
static erg_status call(callbacks *c, PyObject *function) {
    PyEval_RestoreThread(c->thread);
    PyObject *result = PyErr_CheckSignals() < 0 ? NULL : PyObject_CallNoArgs(function);
    erg_status status = result ? ERG_OK : ERG_ERROR_CANCELLED;
    Py_XDECREF(result);
    c->thread = PyEval_SaveThread();
    return status;
}

static erg_status submit(void *user) {
    return call(user, ((callbacks *)user)->submit);
}

static erg_status finish(void *user) {
    return call(user, ((callbacks *)user)->finish);
}

static PyObject *benchmark(PyObject *module, PyObject *arguments) {
    erg_device *device;
    PyObject *queue;
    callbacks c;
    erg_work work = {.size = sizeof work, .submit = submit, .finish = finish, .user = &c};
    erg_benchmark_options options = ERG_INIT(erg_benchmark_options);
    if (!PyArg_ParseTuple(arguments, "O&OsOO(dddd)", native_to_device, &device, &queue, &work.name,
                          &c.submit, &c.finish, &options.precision, &options.min_seconds,
                          &options.max_seconds, &options.warmup_seconds))
        return NULL;
    options.queue = queue == Py_None ? NULL : PyCapsule_GetPointer(queue, QUEUE_CAPSULE);
    if (PyErr_Occurred())
        return NULL;
    erg_energy energy = ERG_INIT(erg_energy);
    erg_benchmark_stats stats = ERG_INIT(erg_benchmark_stats);
    c.thread = PyEval_SaveThread();
    erg_status status = erg_benchmark_work(device, &work, &options, &energy, &stats);
    PyEval_RestoreThread(c.thread);
    if (status != ERG_OK)
        return PyErr_Occurred() ? NULL : native_raise(status);
    return Py_BuildValue("N{sNsNsNsNsNsN}", native_energy(&energy), COUNT(&stats, launches),
                         NUMBER(&stats, seconds_error), NUMBER(&stats, min_seconds),
                         NUMBER(&stats, max_seconds), NUMBER(&stats, warmup_seconds),
                         NUMBER(&stats, measuring_seconds));
}

static PyObject *tune_read(PyObject *module, PyObject *arguments) {
    erg_device *device;
    PyObject *capsule;
    callbacks c;
    const erg_work work = {sizeof work, "tuning", submit, finish, &c};
    int stage;
    double launch_seconds, watts;
    if (!PyArg_ParseTuple(arguments, "O&OOOidd", native_to_device, &device, &capsule, &c.submit,
                          &c.finish, &stage, &launch_seconds, &watts))
        return NULL;
    erg_queue *queue = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, QUEUE_CAPSULE);
    if (PyErr_Occurred())
        return NULL;
    erg_tune_reading reading;
    c.thread = PyEval_SaveThread();
    erg_status status =
        erg_tune_read(device, queue, &work, (erg_tune_stage)stage, launch_seconds, watts, &reading);
    PyEval_RestoreThread(c.thread);
    if (status != ERG_OK)
        return PyErr_Occurred() ? NULL : native_raise(status);
    const erg_tune_figures *figures = &reading.figures;
    return Py_BuildValue("(dddd)N", figures->seconds, figures->seconds_error, figures->joules,
                         figures->joules_error,
                         reading.energy.size ? native_energy(&reading.energy) : native_none());
}

PyMethodDef native_benchmark_methods[] = {{"benchmark", benchmark, METH_VARARGS, NULL},
                                          {"tune_read", tune_read, METH_VARARGS, NULL},
                                          {0}};
