#include "base/files.h"
#include "runtime/conformance.h"

#include <gpuerg_private.h>

#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n.global " #symbol "\n" #symbol ":\n.incbin \"" KERNEL_FOLDER    \
            "/" file "\"\n.byte 0\n.popsection")

EMBED(kernels_cl, "kernels.cl");
EMBED(kernels_cu, "kernels.cu");
EMBED(signatures_ptx, "signatures.ptx");

conformance_target target;
const erg_range all_items = {{ITEMS / 64}, {64}}, one_item = {{1}, {1}};

static erg_status load_spirv(void) {
    erg_program_source source = {.size = sizeof source, .language = ERG_LANGUAGE_SPIRV};
    char *code;
    erg_status status = ergi_file_read(target.spirv_path, &code, &source.code_bytes);
    if (status != ERG_OK)
        return status;
    source.code = code;
    status = erg_program_create(target.context, &source, &target.program);
    free(code);
    return status;
}

static erg_status build_kernels(void) {
    target.has_compiler = target.framework != ERG_FRAMEWORK_LEVEL_ZERO;
    if (!target.has_compiler)
        return target.spirv_path ? load_spirv() : ERG_OK;
    erg_program_source source = text_source(kernels_cu, kernels_cl);
    source.skip_cache = true;
    erg_status status = erg_program_create(target.context, &source, &target.program);
    if (status != ERG_ERROR_NO_LIBRARY)
        return status;
    print_message("%s\n", erg_last_error());
    target.has_compiler = false;
    source.language = ERG_LANGUAGE_PTX;
    source.code = signatures_ptx;
    return target.runs_kernels ? ERG_OK
                               : erg_program_create(target.context, &source, &target.program);
}

erg_status open_target(void) {
    target.context = NULL;
    target.queue = NULL;
    target.program = NULL;
    erg_status status = erg_context_create(target.device, target.framework, &target.context);
    if (status == ERG_OK)
        status = erg_queue_create(target.context, &target.queue);
    return status == ERG_OK ? build_kernels() : status;
}

/* The context goes first: the others keep it alive. */
void close_target(void) {
    erg_context_destroy(target.context);
    erg_queue_destroy(target.queue);
    erg_program_destroy(target.program);
}

erg_buffer *counting_buffer(erg_context *context) {
    int values[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        values[i] = i;
    erg_buffer *buffer;
    assert_ok(erg_buffer_create(context, sizeof values, &buffer));
    assert_ok(erg_buffer_write(NULL, buffer, 0, values, sizeof values));
    return buffer;
}

void assert_counts_from(erg_buffer *buffer, int first) {
    int values[ITEMS];
    assert_ok(erg_buffer_read(NULL, buffer, 0, values, sizeof values));
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(values[i], first + i);
}

static erg_kernel *kernel_of(erg_program *program, const char *name) {
    if (!program)
        skip();
    erg_kernel *kernel;
    assert_ok(erg_kernel_create(program, name, &kernel));
    return kernel;
}

erg_kernel *suite_kernel(const char *name) {
    return kernel_of(target.program, name);
}

erg_kernel *spin_kernel(uint32_t rounds) {
    erg_kernel *kernel = suite_kernel("spin");
    erg_buffer *buffer = counting_buffer(target.context);
    assert_ok(erg_kernel_set_buffer(kernel, 0, buffer));
    assert_ok(erg_kernel_set_scalar(kernel, 1, &rounds, sizeof rounds));
    erg_buffer_destroy(buffer);
    assert_ok(erg_launch(NULL, kernel, &one_item));
    return kernel;
}

erg_kernel *adding_kernel(erg_program *program, erg_buffer *buffer, int amount) {
    erg_kernel *kernel = kernel_of(program, "add");
    assert_ok(erg_kernel_set_buffer(kernel, 0, buffer));
    assert_ok(erg_kernel_set_buffer(kernel, 1, buffer));
    assert_ok(erg_kernel_set_scalar(kernel, 2, &amount, sizeof amount));
    return kernel;
}

void check_adds(erg_program *program, int expected) {
    erg_buffer *buffer = counting_buffer(target.context);
    erg_kernel *kernel = adding_kernel(program, buffer, 1);
    erg_program_destroy(program);
    assert_ok(erg_launch(NULL, kernel, &all_items));
    assert_counts_from(buffer, target.runs_kernels ? expected : 0);
    erg_buffer_destroy(buffer);
    erg_kernel_destroy(kernel);
}

erg_program_source text_source(const char *cuda, const char *opencl) {
    if (!target.has_compiler)
        skip();
    bool is_cuda = target.framework == ERG_FRAMEWORK_CUDA;
    return (erg_program_source){.size = sizeof(erg_program_source),
                                .language = is_cuda ? ERG_LANGUAGE_CUDA : ERG_LANGUAGE_OPENCL_C,
                                .code = is_cuda ? cuda : opencl};
}

const char *write_file(const char *name, const char *text) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", target.folder, name);
    assert_ok(erg_cache_replace(path, text, strlen(text)));
    return path;
}
