/* Modules and kernels. A native binary is the text "native", then kernels' names, each after a
 * space and the last before one too. */
#include "fakes/level_zero/fake.h"

#include <stdio.h>

enum { MAX_KERNELS = 32, SPIRV_MAGIC = 0x07230203, SPIRV_ENTRY_POINT = 15 };

typedef struct {
    fake_object object;
    const fake_code *codes[MAX_KERNELS];
    uint32_t count;
} module;

typedef struct {
    fake_object object;
    char text[256];
} build_log;

static ze_result_t read_spirv(const ze_module_desc_t *desc, module *found, build_log *log) {
    const uint32_t *words = (const uint32_t *)desc->pInputModule;
    EXPECT(desc->inputSize >= 20 && desc->inputSize % 4 == 0 && words[0] == SPIRV_MAGIC);
    for (size_t at = 5; at < desc->inputSize / 4; at += words[at] >> 16) {
        if ((words[at] & 0xffff) != SPIRV_ENTRY_POINT)
            continue;
        const char *name = (const char *)&words[at + 3];
        const fake_code *code = fake_codes;
        while (code->name && strcmp(code->name, name) != 0)
            code++;
        if (!code->name) {
            snprintf(log->text, sizeof log->text, "error: cannot compile %.100s", name);
            return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
        }
        found->codes[found->count++] = code;
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t read_native(const ze_module_desc_t *desc, module *found) {
    if (desc->inputSize < 6 || memcmp(desc->pInputModule, "native", 6) != 0)
        return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
    for (const fake_code *code = fake_codes; code->name; code++) {
        char word[64];
        snprintf(word, sizeof word, " %s ", code->name);
        if (memmem(desc->pInputModule, desc->inputSize, word, strlen(word)))
            found->codes[found->count++] = code;
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                           const ze_module_desc_t *desc, ze_module_handle_t *phModule,
                           ze_module_build_log_handle_t *phBuildLog) {
    LOCKED;
    EXPECT(desc->stype == ZE_STRUCTURE_TYPE_MODULE_DESC && phBuildLog);
    fake_object *context = fake_get(CONTEXT, hContext);
    build_log *log = fake_new(LOG, sizeof *log, context);
    *phBuildLog = (ze_module_build_log_handle_t)log;
    if (desc->pBuildFlags && strstr(desc->pBuildFlags, "-no-such")) {
        snprintf(log->text, sizeof log->text, "error: bad options \"%.100s\"", desc->pBuildFlags);
        return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    }
    if (desc->pBuildFlags && strstr(desc->pBuildFlags, "-fail-quietly"))
        snprintf(log->text, sizeof log->text, "no doubles\nerror: backend compiler failed build.");
    module *self = fake_new(MODULE, sizeof *self, context);
    ze_result_t result = desc->format == ZE_MODULE_FORMAT_NATIVE ? read_native(desc, self)
                                                                 : read_spirv(desc, self, log);
    if (result == ZE_RESULT_SUCCESS)
        *phModule = (ze_module_handle_t)self;
    else
        fake_delete(MODULE, self);
    return result;
}

ze_result_t zeModuleDestroy(ze_module_handle_t hModule) {
    LOCKED;
    fake_delete(MODULE, hModule);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleBuildLogGetString(ze_module_build_log_handle_t hModuleBuildLog, size_t *pSize,
                                      char *pBuildLog) {
    LOCKED;
    build_log *log = fake_get(LOG, hModuleBuildLog);
    size_t bytes = strlen(log->text) + 1;
    if (pBuildLog) {
        EXPECT(*pSize >= bytes);
        memcpy(pBuildLog, log->text, bytes);
    }
    *pSize = bytes;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleBuildLogDestroy(ze_module_build_log_handle_t hModuleBuildLog) {
    LOCKED;
    fake_delete(LOG, hModuleBuildLog);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetKernelNames(ze_module_handle_t hModule, uint32_t *pCount,
                                   const char **pNames) {
    LOCKED;
    module *self = fake_get(MODULE, hModule);
    bool fill = fake_count(pCount, self->count, pNames);
    for (uint32_t i = 0; fill && i < *pCount; i++)
        pNames[i] = self->codes[i]->name;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelCreate(ze_module_handle_t hModule, const ze_kernel_desc_t *desc,
                           ze_kernel_handle_t *phKernel) {
    LOCKED;
    module *parent = fake_get(MODULE, hModule);
    EXPECT(desc->stype == ZE_STRUCTURE_TYPE_KERNEL_DESC);
    for (uint32_t i = 0; i < parent->count; i++) {
        if (strcmp(parent->codes[i]->name, desc->pKernelName) == 0) {
            fake_kernel *self = fake_new(KERNEL, sizeof *self, parent);
            self->code = parent->codes[i];
            *phKernel = (ze_kernel_handle_t)self;
            return ZE_RESULT_SUCCESS;
        }
    }
    return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
}

ze_result_t zeKernelDestroy(ze_kernel_handle_t hKernel) {
    LOCKED;
    fake_delete(KERNEL, hKernel);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetProperties(ze_kernel_handle_t hKernel,
                                  ze_kernel_properties_t *pKernelProperties) {
    LOCKED;
    fake_kernel *self = fake_get(KERNEL, hKernel);
    EXPECT(pKernelProperties->stype == ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
    pKernelProperties->numKernelArgs = (uint32_t)strlen(self->code->parameters);
    pKernelProperties->maxSubgroupSize = 32;
    pKernelProperties->maxNumSubgroups = FAKE_MAX_GROUP / 32;
    pKernelProperties->privateMemSize = 32;
    pKernelProperties->spillMemSize = 64;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t hKernel, uint32_t argIndex, size_t argSize,
                                     const void *pArgValue) {
    LOCKED;
    fake_kernel *self = fake_get(KERNEL, hKernel);
    EXPECT(argIndex < strlen(self->code->parameters));
    char kind = self->code->parameters[argIndex];
    if (kind == 'l') {
        EXPECT(!pArgValue && argSize <= FAKE_LOCAL_BYTES);
        self->call.arguments[argIndex].u64 = argSize;
    } else {
        size_t bytes = kind == 'b' ? sizeof(void *) : kind == 'v' ? 16 : (size_t)(kind - '0');
        EXPECT(pArgValue && argSize == bytes);
        memcpy(&self->call.arguments[argIndex], pArgValue, bytes);
    }
    self->arguments_set |= 1U << argIndex;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t hKernel, uint32_t groupSizeX,
                                 uint32_t groupSizeY, uint32_t groupSizeZ) {
    LOCKED;
    fake_kernel *self = fake_get(KERNEL, hKernel);
    uint64_t threads = (uint64_t)groupSizeX * groupSizeY * groupSizeZ;
    if (threads == 0 || threads > FAKE_MAX_GROUP)
        return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
    memcpy(self->call.block, (uint32_t[]){groupSizeX, groupSizeY, groupSizeZ},
           sizeof self->call.block);
    return ZE_RESULT_SUCCESS;
}
