/* What came after CUDA 11.0. */
#include "fakes/cuda/fake.h"

ergi_cu_result cuDeviceGetUuid_v2(struct CUuuid_st *uuid, int device) {
    ENTER(NEEDS_INIT);
    return fake_uuid(uuid, device, true);
}

ergi_cu_result cuGraphUpload(ergi_cu_executable executable, ergi_cu_stream stream) {
    ENTER(NEEDS_CONTEXT);
    return fake_stream(stream) ? 0 : ERGI_CUDA_ERROR_INVALID_HANDLE;
}

ergi_cu_result cuModuleGetFunctionCount(unsigned *count, ergi_cu_module module) {
    ENTER(NEEDS_CONTEXT);
    *count = (unsigned)module->count;
    return 0;
}

ergi_cu_result cuModuleEnumerateFunctions(ergi_cu_function *functions, unsigned count,
                                          ergi_cu_module module) {
    ENTER(NEEDS_CONTEXT);
    for (size_t i = 0; i < count && i < module->count; i++)
        functions[i] = &module->functions[i];
    return 0;
}

ergi_cu_result cuFuncGetName(const char **name, ergi_cu_function function) {
    ENTER(NEEDS_CONTEXT);
    *name = function->name;
    return 0;
}

ergi_cu_result cuFuncGetParamInfo(ergi_cu_function function, size_t index, size_t *offset,
                                  size_t *bytes) {
    ENTER(NEEDS_CONTEXT);
    EXPECT(index < function->parameter_count, INVALID_VALUE);
    *offset = 0;
    for (size_t i = 0; i < index; i++)
        *offset += (function->parameter_bytes[i] + 7) / 8 * 8;
    *bytes = function->parameter_bytes[index];
    return 0;
}

ergi_cu_result cuFuncGetModule(ergi_cu_module *module, ergi_cu_function function) {
    ENTER(NEEDS_CONTEXT);
    *module = function->module;
    return 0;
}

/* There are no libraries. */
ergi_cu_result cuKernelGetFunction(ergi_cu_function *function, ergi_cu_kernel kernel) {
    return ERGI_CUDA_ERROR_INVALID_HANDLE;
}
