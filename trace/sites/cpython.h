/* The part of CPython that sites need, looked up in the running program. */
#ifndef ERGI_TRACE_SITES_CPYTHON_H
#define ERGI_TRACE_SITES_CPYTHON_H

#include "base/library.h"

#include <sys/types.h>

typedef struct ergi_py_type ergi_py_type;

/* How every object starts, in a build with the GIL. */
typedef struct {
    ssize_t references;
    ergi_py_type *type;
} ergi_py_object;

struct ergi_py_type {
    ergi_py_object object;
    ssize_t items;
    const char *name;
    ssize_t bytes;
};

typedef struct {
    const char *name;
    ergi_py_object *(*call)(ergi_py_object *self, ergi_py_object *argument);
    int flags;
    const char *help;
} ergi_py_method;

enum { ERGI_PY_ONE_ARGUMENT = 8, ERGI_PY_FILE_INPUT = 257 };

/* Those down to PyUnicode_ReadChar only read, so they need no GIL on what cannot change. */
/* clang-format off */
#define ERGI_PYTHON_SYMBOLS(X) \
    X(REQUIRED, const char *, Py_GetVersion, (void)) \
    X(REQUIRED, int, Py_IsInitialized, (void)) \
    X(REQUIRED, const void *, PyGILState_GetThisThreadState, (void)) \
    X(REQUIRED, int, PyCode_Addr2Line, (const ergi_py_object *, int)) \
    X(REQUIRED, int, PyType_IsSubtype, (const ergi_py_type *, const ergi_py_type *)) \
    X(REQUIRED, ssize_t, PyUnicode_GetLength, (const ergi_py_object *)) \
    X(REQUIRED, int, PyGILState_Check, (void)) \
    X(REQUIRED, ssize_t, PyTuple_Size, (const ergi_py_object *)) \
    X(REQUIRED, const ergi_py_object *, PyTuple_GetItem, (const ergi_py_object *, ssize_t)) \
    X(REQUIRED, int, PyUnicode_CompareWithASCIIString, (const ergi_py_object *, const char *)) \
    X(REQUIRED, uint32_t, PyUnicode_ReadChar, (const ergi_py_object *, ssize_t)) \
    X(REQUIRED, int, PyGILState_Ensure, (void)) \
    X(REQUIRED, void, PyGILState_Release, (int)) \
    X(REQUIRED, int, PyGC_Disable, (void)) \
    X(REQUIRED, int, PyGC_Enable, (void)) \
    X(REQUIRED, void, PyErr_Fetch, (ergi_py_object **, ergi_py_object **, ergi_py_object **)) \
    X(REQUIRED, void, PyErr_Restore, (ergi_py_object *, ergi_py_object *, ergi_py_object *)) \
    X(REQUIRED, void, Py_IncRef, (ergi_py_object *)) \
    X(REQUIRED, void, Py_DecRef, (ergi_py_object *)) \
    X(REQUIRED, ergi_py_object *, PyImport_GetModuleDict, (void)) \
    X(REQUIRED, ergi_py_object *, PyObject_GenericGetDict, (ergi_py_object *, void *)) \
    X(REQUIRED, ergi_py_object *, PyDict_GetItemString, (ergi_py_object *, const char *)) \
    X(REQUIRED, int, PyDict_Next, \
      (ergi_py_object *, ssize_t *, ergi_py_object **, ergi_py_object **)) \
    X(REQUIRED, const char *, PyUnicode_AsUTF8, (ergi_py_object *)) \
    X(REQUIRED, ergi_py_object *, PyLong_FromVoidPtr, (void *)) \
    X(REQUIRED, void *, PyLong_AsVoidPtr, (ergi_py_object *)) \
    X(REQUIRED, ergi_py_object *, PyCFunction_NewEx, \
      (ergi_py_method *, ergi_py_object *, ergi_py_object *)) \
    X(REQUIRED, ergi_py_object *, PyDict_New, (void)) \
    X(REQUIRED, ergi_py_object *, Py_BuildValue, (const char *, ...)) \
    X(REQUIRED, ergi_py_object *, Py_CompileStringExFlags, \
      (const char *, const char *, int, void *, int)) \
    X(REQUIRED, ergi_py_object *, PyEval_EvalCode, \
      (ergi_py_object *, ergi_py_object *, ergi_py_object *)) \
    X(REQUIRED, ergi_py_object *, PyObject_CallFunctionObjArgs, (ergi_py_object *, ...)) \
    X(REQUIRED, ergi_py_object *, PyWeakref_NewRef, (ergi_py_object *, ergi_py_object *))
/* clang-format on */

typedef struct {
    ERGI_PYTHON_SYMBOLS(ERGI_SYMBOL_MEMBER)
    const ergi_py_type *code_type, *type_type, *string_type;
} ergi_python_api;

/* Where a version keeps what a stack needs, as offsets. 0 for what it lacks. */
typedef struct {
    int minor;
    int thread_frame;
    int c_frame_frame; /* -1 where the thread points to its frame directly */
    int code, previous, instruction, owner, locals;
    int code_arguments, code_variables, code_file, code_name;
} ergi_python_layout;

/* Both are filled once ergi_python_load() has found a version that it knows. */
extern ergi_python_api ergi_python;
extern const ergi_python_layout *ergi_layout;

/* Whether this is a Python program. One of an unknown version gets a notice. */
bool ergi_python_load(void);

/* Between these two the thread has the GIL, no garbage is collected, and the program's pending
 * exception is put aside. Any that is raised there is dropped. */
typedef struct {
    int gil, collects;
    ergi_py_object *error[3];
} ergi_python_state;

ergi_python_state ergi_python_enter(void);
void ergi_python_leave(ergi_python_state saved);

#endif
