/* A kernel to launch, on any framework. */
#include "scenario.h"

#include <gpuerg_private.h>

const erg_range one_block = {{1}, {WORDS}};

const char ptx_source[] =
    ".version 7.0\n.const .align 4 .b8 taps[8];\n.const .align 4 .b8 gain[4];\n"
    ".entry reverse(.param .u64 data, .param .u32 offset) {}\n";

static const char opencl_source[] =
    "kernel void reverse(global int *data, int offset, local int *staged) {}\n";

static erg_program_source source_for(erg_framework framework) {
    erg_program_source source = {.size = sizeof source, .name = "source"};
    if (framework == ERG_FRAMEWORK_LEVEL_ZERO) {
        static char module[1 << 16];
        FILE *file = fopen("kernels.spv", "rb");
        if (!file)
            abort();
        source.language = ERG_LANGUAGE_SPIRV;
        source.code = module;
        source.code_bytes = fread(module, 1, sizeof module, file);
        fclose(file);
    } else {
        /* The fake NVRTC passes PTX through. */
        source.language = erg_language_of_path(framework == ERG_FRAMEWORK_CUDA ? "a.cu" : "a.cl");
        source.code = framework == ERG_FRAMEWORK_CUDA ? ptx_source : opencl_source;
    }
    return source;
}

static bool load_kernel(workbench *bench, erg_framework framework) {
    erg_program_source source = source_for(framework);
    erg_framework chosen;
    if (OK(erg_language_framework(source.language, bench->device, &chosen)))
        EXPECT(chosen == framework);
    erg_program *program;
    if (!OK(erg_program_create(bench->context, &source, &program)))
        return false;
    bool is_loaded = OK(erg_kernel_create(program, "reverse", &bench->kernel));
    erg_program_destroy(program);
    return is_loaded;
}

bool workbench_open(workbench *bench, erg_framework framework) {
    *bench = (workbench){0};
    size_t local_bytes = framework == ERG_FRAMEWORK_CUDA ? 64 << 10 : 1 << 10;
    return OK(erg_device_default(&bench->device)) &&
           OK(erg_context_create(bench->device, framework, &bench->context)) &&
           OK(erg_queue_create(bench->context, &bench->queue)) &&
           OK(erg_buffer_create(bench->context, WORDS * sizeof(int), &bench->buffer)) &&
           load_kernel(bench, framework) &&
           OK(erg_kernel_set_buffer(bench->kernel, 0, bench->buffer)) &&
           OK(erg_kernel_set_scalar(bench->kernel, 1, &(int){0}, sizeof(int))) &&
           OK(erg_kernel_set_local(bench->kernel, 2, local_bytes));
}

void workbench_close(workbench *bench) {
    erg_kernel_destroy(bench->kernel);
    erg_buffer_destroy(bench->buffer);
    erg_queue_destroy(bench->queue);
    erg_context_destroy(bench->context);
    erg_device_release(bench->device);
}
