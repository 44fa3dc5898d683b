#include "sections.h"

#include "driver.h"

void check_status(erg_status status, const char *call) {
    if (status == ERG_OK)
        return;
    fprintf(stderr, "%s: %s\n", call, erg_last_error());
    exit(EXIT_FAILURE);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

gpu open_gpu(void) {
    erg_device *device;
    erg_device_info info = ERG_INIT(erg_device_info);
    if (erg_device_default(&device) != ERG_OK || erg_device_get_info(device, &info) != ERG_OK ||
        !(info.frameworks & ERG_FRAMEWORK_CUDA))
        exit(EXIT_NO_GPU);
    gpu opened = {.spec = ERG_INIT(erg_gpu_spec)};
    CHECK(erg_device_get_spec(device, &opened.spec));
    CHECK(erg_context_create(device, ERG_FRAMEWORK_CUDA, &opened.context));
    erg_device_release(device);
    DRIVER_CALL(CUDA_LIBRARY, cuCtxPushCurrent_v2, (void *), erg_context_native(opened.context));
    return opened;
}

cubin build(const gpu *on, const char *source) {
    cubin built;
    erg_program_source code = {.size = sizeof code, .language = ERG_LANGUAGE_CUDA, .code = source};
    CHECK(erg_program_compile_cuda(&code, on->spec.name, &built.data, &built.bytes));
    code.language = ERG_LANGUAGE_CUDA_BINARY;
    code.code = built.data;
    code.code_bytes = built.bytes;
    CHECK(erg_program_create(on->context, &code, &built.program));
    return built;
}

void destroy_cubin(cubin *built) {
    erg_program_destroy(built->program);
    erg_cubin_free(built->data);
}
