/* gpuerg._native: the library's calls as functions of capsules, which give plain dictionaries. The
 * classes around them are in Python. A handle is freed only with its capsule, so none can be freed
 * under a call that has released the GIL. */
#ifndef PYTHON_NATIVE_H
#define PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <gpuerg/gpuerg.h>

#define DEVICE_CAPSULE "gpuerg.device"
#define QUEUE_CAPSULE "gpuerg.queue"

/* Raises the exception for a status, with this thread's message. Returns NULL. */
PyObject *native_raise(erg_status status);

/* For a function that returns an object: makes the call without the GIL, and raises its failure. */
#define TRY_WAITING(call)                                                                          \
    do {                                                                                           \
        PyThreadState *thread_ = PyEval_SaveThread();                                              \
        erg_status status_ = (call);                                                               \
        PyEval_RestoreThread(thread_);                                                             \
        if (status_ != ERG_OK)                                                                     \
            return native_raise(status_);                                                          \
    } while (0)

/* Not Py_RETURN_NONE, which newer headers define in a way that is wrong on older interpreters. */
static inline PyObject *native_none(void) {
    return Py_BuildValue("");
}

/* These make new references, for the "N" of Py_BuildValue(). Unknown becomes None. */
PyObject *native_number(double value);
PyObject *native_count(int64_t value);
PyObject *native_text(const char *text);
PyObject *native_energy(const erg_energy *energy);

/* A struct's member as a key and a value, for "sN". */
#define NUMBER(record, member) #member, native_number((record)->member)
#define COUNT(record, member) #member, native_count((record)->member)
#define TEXT(record, member) #member, native_text((record)->member)

/* Takes over `item`, which may be NULL. On failure, drops the list and sets it to NULL. */
void native_append(PyObject **list, PyObject *item);

enum { MOST_DEVICES = 1024 };

typedef struct {
    erg_device *items[MOST_DEVICES]; /* valid while the tuple lives */
    size_t count;
} native_devices;

/* Converters for "O&": from a capsule to an erg_device *, and from a tuple to native_devices. */
int native_to_device(PyObject *capsule, void *device);
int native_to_devices(PyObject *tuple, void *devices);

extern PyMethodDef native_benchmark_methods[];
extern PyMethodDef native_device_methods[];
extern PyMethodDef native_monitor_methods[];
extern PyMethodDef native_occupancy_methods[];
extern PyMethodDef native_region_methods[];
extern PyMethodDef native_server_methods[];
extern PyMethodDef native_tuner_methods[];

#endif
