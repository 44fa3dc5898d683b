/* A mangled symbol spells the types, and an OpenCL driver names them. What neither resolves, an
 * `extern "C"` kernel or a typedef, is asked of the compiler: the source is built once more with a
 * probe at its end. A probe that fails only leaves the types unknown. */
#include "runtime/parameter_types.h"

#include "base/symbol.h"

#include <stdlib.h>

#define PROBE "gpuerg_probe"

enum { PROBE_BYTES_EACH = 2048 };

static erg_status add(erg_kernel *kernel, const char *name, size_t length) {
    return ERGI_PUSH(&kernel->types, ergi_parameter_type_named(name, length))
               ? ERG_OK
               : ERGI_OUT_OF_MEMORY();
}

/* *probed is NULL if it does not compile. */
static erg_status build_probe(const erg_kernel *kernel, const char *probe, erg_program **probed) {
    erg_program_source source = kernel->program->source;
    char *code;
    if (asprintf(&code, "%s\n\n%s", (const char *)source.code, probe) < 0)
        return ERGI_OUT_OF_MEMORY();
    source.code = code;
    source.code_bytes = 0;
    erg_status status = erg_program_create(kernel->context, &source, probed);
    free(code);
    return status == ERG_ERROR_COMPILE ? ERG_OK : status;
}

static erg_status read_symbol(erg_kernel *kernel, const char *symbol) {
    char list[ERGI_FULL_NAME_SIZE];
    ergi_parameter_list(symbol, list);
    for (const char *name = list, *end; (end = strchr(name, '\n')); name = end + 1)
        ERGI_TRY(add(kernel, name, (size_t)(end - name)));
    return ERG_OK;
}

/* The probe takes a pointer to the kernel, so its symbol ends in the kernel's parameters. */
static erg_status probe_cuda(erg_kernel *kernel) {
    static const char start[] = "_Z12" PROBE "PF";
    char text[ERGI_FULL_NAME_SIZE];
    snprintf(text, sizeof text, "__global__ void " PROBE "(decltype(&%s)) {}\n", kernel->symbol);
    erg_program *probed = NULL;
    erg_status status = build_probe(kernel, text, &probed);
    const char *symbol;
    for (size_t i = 0;
         probed && (symbol = kernel->context->ops->program_kernel_name(probed->handle, i)); i++) {
        const char *result = ergi_starts_with(symbol, start) ? strchr(symbol, 'v') : NULL;
        if (result && snprintf(text, sizeof text, "_Z1k%s", result + 1) > 0)
            status = read_symbol(kernel, text);
    }
    erg_program_destroy(probed);
    return status;
}

/* PTX tells only reals from the rest, and newer compilers write every parameter as bits. */
static erg_status read_ptx(erg_kernel *kernel) {
    const char *at = kernel->program->source.code;
    size_t length = strlen(kernel->symbol);
    while ((at = strstr(at, ".entry"))) {
        at += strlen(".entry");
        at += strspn(at, " \t");
        if (ergi_starts_with(at, kernel->symbol) && strchr(" \t\r\n(", at[length]))
            break;
    }
    for (const char *end = at ? at + strcspn(at, "){") : NULL;
         at && (at = strstr(at, ".param")) && at < end;) {
        at += strlen(".param");
        at += strspn(at, " \t");
        const char *name = ergi_starts_with(at, ".f32")                                   ? "float"
                           : ergi_starts_with(at, ".f64")                                 ? "double"
                           : ergi_starts_with(at, ".u32") || ergi_starts_with(at, ".s32") ? "int"
                                                                                          : "";
        ERGI_TRY(add(kernel, name, strlen(name)));
    }
    return ERG_OK;
}

/* Images, samplers and the like have no size. */
static bool needs_probe(const ergi_parameter_type *type) {
    static const char *const opaque[] = {"image", "sampler_t", "queue_t", "clk_event_t", "void"};
    for (size_t i = 0; i < ERGI_COUNT_OF(opaque); i++)
        if (ergi_starts_with(type->name, opaque[i]))
            return false;
    return type->name[0] && type->element == ERG_TYPE_UNKNOWN;
}

static void write_opencl_probe(const erg_kernel *kernel, ergi_text *text) {
    ergi_text_add(
        text, "#define GPUERG_IS(T, U) __builtin_types_compatible_p(T, U)\n"
              "#define GPUERG_OF(T, U) (GPUERG_IS(T, U) | GPUERG_IS(T, U##2) | GPUERG_IS(T, U##3) "
              "| GPUERG_IS(T, U##4) | GPUERG_IS(T, U##8) | GPUERG_IS(T, U##16))\n"
              "#ifdef cl_khr_fp64\n#define GPUERG_F64(T) GPUERG_OF(T, double)\n"
              "#else\n#define GPUERG_F64(T) 0\n#endif\n"
              "__kernel void " PROBE "(__global int *gpuerg_facts) {\n");
    static const char *const names[] = {
        [ERG_TYPE_I8] = "char",  [ERG_TYPE_I16] = "short", [ERG_TYPE_I32] = "int",
        [ERG_TYPE_I64] = "long", [ERG_TYPE_U8] = "uchar",  [ERG_TYPE_U16] = "ushort",
        [ERG_TYPE_U32] = "uint", [ERG_TYPE_U64] = "ulong", [ERG_TYPE_F32] = "float"};
    for (size_t i = 0; i < kernel->types.count; i++) {
        const char *name = kernel->types.items[i].name;
        if (!needs_probe(&kernel->types.items[i]))
            continue;
        ergi_text_add(text,
                      "{ typedef %.*s gpuerg_type; gpuerg_facts[%zu] = sizeof(gpuerg_type);\n"
                      "gpuerg_facts[%zu] = %d * GPUERG_IS(gpuerg_type, half) + "
                      "%d * GPUERG_F64(gpuerg_type)",
                      (int)strcspn(name, "*"), name, 2 * i, 2 * i + 1, ERG_TYPE_F16, ERG_TYPE_F64);
        for (size_t type = 0; type < ERGI_COUNT_OF(names); type++)
            if (names[type])
                ergi_text_add(text, " + %zu * GPUERG_OF(gpuerg_type, %s)", type, names[type]);
        ergi_text_add(text, "; }\n");
    }
    ergi_text_add(text, "}\n");
}

static erg_status run_opencl_probe(erg_program *probed, erg_buffer *buffer, int32_t *facts) {
    const ergi_compute_ops *ops = probed->context->ops;
    erg_queue *queue;
    ergi_launch launch = {.range = {{1, 1, 1}, {1, 1, 1}}};
    ERGI_TRY(ergi_context_queue(probed->context, &queue));
    ERGI_TRY(erg_buffer_write(NULL, buffer, 0, facts, buffer->bytes));
    ERGI_TRY(ops->kernel_create(probed->handle, PROBE, &launch.kernel, &(int){0}));
    erg_status status = ops->kernel_set_argument(
        launch.kernel, 0, &(ergi_argument){ERGI_ARGUMENT_BUFFER, &buffer->handle, sizeof(void *)});
    if (status == ERG_OK)
        status = ops->launch(queue->handle, &launch);
    if (status == ERG_OK)
        status = erg_buffer_read(NULL, buffer, 0, facts, buffer->bytes);
    ops->kernel_destroy(launch.kernel);
    return status;
}

static erg_status probe_opencl(erg_kernel *kernel) {
    size_t count = kernel->types.count, capacity = (count + 1) * PROBE_BYTES_EACH;
    char *probe = malloc(capacity);
    int32_t *facts = calloc(2 * count + 1, sizeof *facts);
    erg_program *probed = NULL;
    erg_buffer *buffer = NULL;
    erg_status status = probe && facts ? ERG_OK : ERGI_OUT_OF_MEMORY();
    if (status == ERG_OK) {
        ergi_text text = ergi_text_start(probe, capacity);
        write_opencl_probe(kernel, &text);
        status = build_probe(kernel, probe, &probed);
    }
    if (probed)
        status = erg_buffer_create(kernel->context, 2 * count * sizeof *facts, &buffer);
    if (buffer)
        status = run_opencl_probe(probed, buffer, facts);
    for (size_t i = 0; buffer && status == ERG_OK && i < count; i++)
        if (facts[2 * i] > 0)
            ergi_parameter_type_resolve(&kernel->types.items[i], (erg_type)facts[2 * i + 1],
                                        (size_t)facts[2 * i]);
    erg_buffer_destroy(buffer);
    erg_program_destroy(probed);
    free(facts);
    free(probe);
    return status;
}

static erg_status ask_driver(erg_kernel *kernel) {
    for (unsigned i = 0; i < kernel->arguments.count; i++) {
        char name[ERG_NAME_SIZE] = "";
        kernel->context->ops->kernel_parameter_type(kernel->handle, i, name);
        ERGI_TRY(add(kernel, name, strlen(name)));
    }
    return ERG_OK;
}

static erg_status learn(erg_kernel *kernel) {
    erg_language language = kernel->program->source.language;
    if (kernel->context->ops->kernel_parameter_type)
        return ask_driver(kernel);
    if (ergi_starts_with(kernel->symbol, "_Z"))
        return read_symbol(kernel, kernel->symbol);
    return language == ERG_LANGUAGE_CUDA  ? probe_cuda(kernel)
           : language == ERG_LANGUAGE_PTX ? read_ptx(kernel)
                                          : ERG_OK;
}

erg_status ergi_parameter_type_of(erg_kernel *kernel, unsigned index,
                                  const ergi_parameter_type **type) {
    *type = NULL;
    if (!kernel->has_types) {
        kernel->types.count = 0;
        ERGI_TRY(learn(kernel));
        kernel->has_types = true;
    }
    if (index >= kernel->types.count)
        return ERG_OK;
    if (kernel->program->source.language == ERG_LANGUAGE_OPENCL_C && !kernel->is_probed &&
        needs_probe(&kernel->types.items[index])) {
        ERGI_TRY(probe_opencl(kernel));
        kernel->is_probed = true;
    }
    *type = &kernel->types.items[index];
    return ERG_OK;
}
