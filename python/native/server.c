/* A server's steps and requests. Marking keeps the GIL, since it never waits. */
#include "native.h"

#define SERVER_CAPSULE "gpuerg.server"

static void destroy_server(PyObject *capsule) {
    erg_server_destroy(PyCapsule_GetPointer(capsule, SERVER_CAPSULE));
}

static int to_server(PyObject *capsule, void *server) {
    *(erg_server **)server = PyCapsule_GetPointer(capsule, SERVER_CAPSULE);
    return *(erg_server **)server != NULL;
}

static PyObject *none_or_raise(erg_status status) {
    return status == ERG_OK ? native_none() : native_raise(status);
}

static PyObject *server_start(PyObject *module, PyObject *tuple) {
    native_devices devices;
    if (!native_to_devices(tuple, &devices))
        return NULL;
    erg_server_options options = {sizeof options, devices.count ? devices.items : NULL,
                                  devices.count};
    erg_server *server;
    TRY_WAITING(erg_server_start(&options, &server));
    PyObject *capsule = PyCapsule_New(server, SERVER_CAPSULE, destroy_server);
    if (!capsule)
        erg_server_destroy(server);
    return capsule;
}

static PyObject *server_stop(PyObject *module, PyObject *capsule) {
    erg_server *server;
    if (!to_server(capsule, &server))
        return NULL;
    TRY_WAITING(erg_server_stop(server));
    return native_none();
}

static PyObject *server_flush(PyObject *module, PyObject *capsule) {
    erg_server *server;
    if (!to_server(capsule, &server))
        return NULL;
    TRY_WAITING(erg_server_flush(server));
    return native_none();
}

static PyObject *server_begin_step(PyObject *module, PyObject *capsule) {
    erg_server *server;
    return to_server(capsule, &server) ? none_or_raise(erg_server_begin_step(server)) : NULL;
}

/* The requests are the bytes of an array; None loses the step. */
static PyObject *server_end_step(PyObject *module, PyObject *arguments) {
    erg_server *server;
    const char *bytes;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(arguments, "O&z#", to_server, &server, &bytes, &length))
        return NULL;
    if (!bytes) {
        erg_server_end_step(server, NULL, 1);
        return native_none();
    }
    return none_or_raise(erg_server_end_step(server, (const erg_request_step *)(const void *)bytes,
                                             (size_t)length / sizeof(erg_request_step)));
}

static PyObject *server_finish_request(PyObject *module, PyObject *arguments) {
    erg_server *server;
    unsigned long long id;
    if (!PyArg_ParseTuple(arguments, "O&K", to_server, &server, &id))
        return NULL;
    return none_or_raise(erg_server_finish_request(server, id));
}

static PyObject *request_of(const erg_request_energy *r) {
    const char *method = r->method == ERG_METHOD_NONE ? NULL : erg_method_name(r->method);
    PyObject *codes = PyList_New(0);
    for (uint32_t bit = 1; codes && bit && bit <= r->warnings; bit <<= 1)
        if (r->warnings & bit)
            native_append(&codes, native_text(erg_warning_name((erg_warning)bit)));
    return Py_BuildValue("KNNLLzN", (unsigned long long)r->id, native_number(r->joules),
                         native_number(r->joules_error), (long long)r->prefill_tokens,
                         (long long)r->decode_tokens, method, codes);
}

static PyObject *server_take_requests(PyObject *module, PyObject *capsule) {
    enum { AT_ONCE = 1024 };
    erg_server *server;
    erg_request_energy taken[AT_ONCE];
    size_t count;
    if (!to_server(capsule, &server))
        return NULL;
    erg_status status = erg_server_take_requests(server, taken, AT_ONCE, &count);
    if (status != ERG_OK)
        return native_raise(status);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        native_append(&list, request_of(&taken[i]));
    return list;
}

static PyObject *server_cost(PyObject *module, PyObject *arguments) {
    erg_server *server;
    int kind;
    if (!PyArg_ParseTuple(arguments, "O&i", to_server, &server, &kind))
        return NULL;
    erg_cost cost = ERG_INIT(erg_cost);
    TRY_WAITING(erg_server_get_cost(server, (erg_cost_kind)kind, &cost));
    return Py_BuildValue("{sNsNsN}", NUMBER(&cost, joules), NUMBER(&cost, joules_error),
                         NUMBER(&cost, count));
}

static PyObject *server_totals(PyObject *module, PyObject *capsule) {
    erg_server *server;
    if (!to_server(capsule, &server))
        return NULL;
    erg_server_totals totals = ERG_INIT(erg_server_totals);
    TRY_WAITING(erg_server_get_totals(server, &totals));
    return Py_BuildValue("{sNsNsNsN}", NUMBER(&totals, step_joules),
                         NUMBER(&totals, unassigned_joules), COUNT(&totals, finished_requests),
                         COUNT(&totals, dropped_requests));
}

static PyObject *server_energy(PyObject *module, PyObject *capsule) {
    erg_server *server;
    if (!to_server(capsule, &server))
        return NULL;
    erg_energy energy = ERG_INIT(erg_energy);
    TRY_WAITING(erg_monitor_energy(erg_server_monitor(server), ERG_MONITOR_TOTAL, &energy));
    return native_energy(&energy);
}

PyMethodDef native_server_methods[] = {
    {"server_start", server_start, METH_O, NULL},
    {"server_stop", server_stop, METH_O, NULL},
    {"server_flush", server_flush, METH_O, NULL},
    {"server_begin_step", server_begin_step, METH_O, NULL},
    {"server_end_step", server_end_step, METH_VARARGS, NULL},
    {"server_finish_request", server_finish_request, METH_VARARGS, NULL},
    {"server_take_requests", server_take_requests, METH_O, NULL},
    {"server_cost", server_cost, METH_VARARGS, NULL},
    {"server_totals", server_totals, METH_O, NULL},
    {"server_energy", server_energy, METH_O, NULL},
    {0},
};
