#include "native.h"

#include <gpuerg_private.h>

#include <stdlib.h>

/* An exception stays set, and ends the search. */
static erg_status measure(size_t index, erg_tune_stage stage, double watts,
                          erg_tune_figures *figures, void *function) {
    PyObject *result = PyObject_CallFunction(function, "nid", (Py_ssize_t)index, (int)stage, watts);
    if (result && result != Py_None)
        PyArg_ParseTuple(result, "dddd", &figures->seconds, &figures->seconds_error,
                         &figures->joules, &figures->joules_error);
    Py_XDECREF(result);
    return PyErr_Occurred() ? ERG_ERROR_CANCELLED : ERG_OK;
}

static PyObject *entry_values(const erg_tune_entry *entry) {
    if (entry->outcome != ERG_TUNE_OUTCOME_VALID)
        return native_none();
    const erg_tune_figures *figures = &entry->figures[entry->stage];
    return Py_BuildValue(
        "{sssNsNsNsNsNsN}", "stage", erg_tune_stage_name(entry->stage), NUMBER(figures, seconds),
        NUMBER(figures, seconds_error), NUMBER(figures, joules), NUMBER(figures, joules_error),
        "tied", PyBool_FromLong(entry->is_tied), "on_front", PyBool_FromLong(entry->is_on_front));
}

static PyObject *race(const erg_tune_candidates *candidates, const erg_tune_options *options) {
    int64_t winner;
    erg_status status = erg_tune_race(candidates, options, &winner);
    if (status != ERG_OK)
        return PyErr_Occurred() ? NULL : native_raise(status);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < candidates->count; i++)
        native_append(&list, entry_values(&candidates->entries[i]));
    return Py_BuildValue("NN", native_count(winner), list);
}

static PyObject *tune_race(PyObject *module, PyObject *arguments) {
    const char *levels;
    Py_ssize_t bytes, count, reference, max_trials;
    int objective;
    PyObject *function;
    erg_tune_options options = ERG_INIT(erg_tune_options);
    if (!PyArg_ParseTuple(arguments, "ny#nO(iddidn)", &count, &levels, &bytes, &reference,
                          &function, &objective, &options.slowdown, &options.precision,
                          &options.finalists, &options.max_seconds, &max_trials))
        return NULL;
    options.objective = (erg_tune_objective)objective;
    options.max_trials = (size_t)max_trials;
    const erg_tune_candidates candidates = {calloc((size_t)count, sizeof(erg_tune_entry)),
                                            (size_t)count,
                                            (const void *)levels,
                                            (size_t)(bytes / count) / sizeof(uint16_t),
                                            (size_t)reference,
                                            measure,
                                            function};
    PyObject *result = candidates.entries ? race(&candidates, &options) : PyErr_NoMemory();
    free(candidates.entries);
    return result;
}

PyMethodDef native_tuner_methods[] = {{"tune_race", tune_race, METH_VARARGS, NULL}, {0}};
