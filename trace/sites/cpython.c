#include "sites/cpython.h"

#include "base/array.h"
#include "base/text.h"
#include "log.h"

#include <dlfcn.h>
#include <stdlib.h>

ergi_python_api ergi_python;
const ergi_python_layout *ergi_layout;

/* From each version's headers. tests/profile/test_sites.py runs on any interpreters it is given. */
/* clang-format off */
static const ergi_python_layout layouts[] = {
    {10, 24, -1, 32, 24, 96,  0, 352, 16, 72, 104, 112},
    {11, 56,  8, 32, 48, 56, 69,  72, 56, 96, 112, 128},
    {12, 56,  0,  0,  8, 56, 70,  72, 52, 96, 112, 128},
    {13, 72, -1,  0,  8, 56, 70,  72, 52, 96, 112, 128},
    {14, 72, -1,  0,  8, 56, 74,  80, 52, 96, 112, 128},
};
/* clang-format on */

static bool find_symbols(void) {
#define SYMBOL(...) ERGI_SYMBOL_ENTRY(ergi_python_api, __VA_ARGS__)
    static const ergi_symbol symbols[] = {ERGI_PYTHON_SYMBOLS(SYMBOL)};
    ergi_python.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    ergi_python.type_type = dlsym(RTLD_DEFAULT, "PyType_Type");
    ergi_python.string_type = dlsym(RTLD_DEFAULT, "PyUnicode_Type");
    return ergi_library_find(RTLD_DEFAULT, symbols, ERGI_COUNT_OF(symbols), &ergi_python) &&
           ergi_python.code_type && ergi_python.type_type;
}

bool ergi_python_load(void) {
    const char *(*get_version)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
    if (!get_version)
        return false;
    const char *version = get_version();
    /* Objects start otherwise without the GIL. And 3.11.0 frees a frame's variables while the frame
     * is still on the stack. */
    bool is_readable = ergi_starts_with(version, "3.") && !ergi_starts_with(version, "3.11.0") &&
                       find_symbols() &&
                       ergi_python.code_type->object.type == ergi_python.type_type;
    for (size_t i = 0; is_readable && sizeof(void *) == 8 && i < ERGI_COUNT_OF(layouts); i++)
        if (layouts[i].minor == strtol(version + 2, NULL, 10))
            ergi_layout = &layouts[i];
    if (!ergi_layout)
        ergi_notify("names_unknown",
                    "work has no module or line, since gpuerg cannot read the stack of this Python "
                    "%.*s; it knows 3.10 to 3.%d with the GIL, apart from 3.11.0",
                    (int)strcspn(version, " "), version, layouts[ERGI_COUNT_OF(layouts) - 1].minor);
    return true;
}

ergi_python_state ergi_python_enter(void) {
    ergi_python_state saved = {.gil = ergi_python.PyGILState_Ensure()};
    saved.collects = ergi_python.PyGC_Disable();
    ergi_python.PyErr_Fetch(&saved.error[0], &saved.error[1], &saved.error[2]);
    return saved;
}

void ergi_python_leave(ergi_python_state saved) {
    ergi_python.PyErr_Restore(saved.error[0], saved.error[1], saved.error[2]);
    if (saved.collects)
        ergi_python.PyGC_Enable();
    ergi_python.PyGILState_Release(saved.gil);
}
