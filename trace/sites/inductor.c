#include "sites/inductor.h"

#include "log.h"

#include <stdatomic.h>

__asm__(".pushsection .rodata\n.global ergi_inductor_hook\n.hidden ergi_inductor_hook\n"
        "ergi_inductor_hook:\n.incbin \"" HOOK_FILE "\"\n.byte 0\n.popsection");
extern const char ergi_inductor_hook[];

static ergi_py_object *(*find_running_module)(void);

static void notice_failure(const char *cause) {
    static atomic_bool has_noticed;
    if (!atomic_exchange(&has_noticed, true))
        ergi_notify("names_unknown",
                    "kernels of torch.compile may have only the module and the line that called "
                    "the compiled code, since gpuerg does not know this compiler: %s",
                    cause);
}

static ergi_py_object *give_running_module(ergi_py_object *self, ergi_py_object *fallback) {
    (void)self;
    ergi_py_object *module = find_running_module();
    return ergi_python.Py_BuildValue("O", module ? module : fallback);
}

static ergi_py_object *warn(ergi_py_object *self, ergi_py_object *cause) {
    (void)self;
    const char *text = ergi_python.PyUnicode_AsUTF8(cause);
    notice_failure(text ? text : "");
    return text ? ergi_python.Py_BuildValue("") : NULL;
}

/* What it makes lives as long as the program. */
static bool install(void) {
    static ergi_py_method methods[] = {
        {"running_module", give_running_module, ERGI_PY_ONE_ARGUMENT, NULL},
        {"warn", warn, ERGI_PY_ONE_ARGUMENT, NULL}};
    ergi_py_object *code = ergi_python.Py_CompileStringExFlags(ergi_inductor_hook, "<gpuerg>",
                                                               ERGI_PY_FILE_INPUT, NULL, -1);
    ergi_py_object *globals = code ? ergi_python.PyDict_New() : NULL;
    if (!globals || !ergi_python.PyEval_EvalCode(code, globals, globals))
        return false;
    ergi_py_object *finder = ergi_python.PyCFunction_NewEx(&methods[0], NULL, NULL);
    ergi_py_object *warner = ergi_python.PyCFunction_NewEx(&methods[1], NULL, NULL);
    return finder && warner &&
           ergi_python.PyObject_CallFunctionObjArgs(
               ergi_python.PyDict_GetItemString(globals, "install"), finder, warner, NULL);
}

void ergi_inductor_attach(ergi_py_object *(*running_module)(void)) {
    find_running_module = running_module;
    ergi_python_state saved = ergi_python_enter();
    bool is_installed = install();
    ergi_python_leave(saved);
    if (is_installed)
        ergi_log("following Inductor's kernels");
    else
        notice_failure("it has no Inductor back end");
}
