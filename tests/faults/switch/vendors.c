/* A stand-in for each symbol of src/vendor's lists, which dlsym() hands out in its place. */
#include "faults/switch/switch.h"

#include "base/array.h"
#include "vendor/cuda_replay.h"
#include "vendor/cupti_sampling.h"
#include "vendor/level_zero.h"
#include "vendor/nvml.h"
#include "vendor/nvrtc.h"
#include "vendor/opencl.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ALL_SYMBOLS(X)                                                                             \
    ERGI_CUDA_SYMBOLS(X)                                                                           \
    ERGI_CUDA_REPLAY_SYMBOLS(X)                                                                    \
    ERGI_CUPTI_SYMBOLS(X)                                                                          \
    ERGI_PM_SYMBOLS(X)                                                                             \
    ERGI_NVML_SYMBOLS(X)                                                                           \
    ERGI_NVRTC_SYMBOLS(X)                                                                          \
    ERGI_OPENCL_SYMBOLS(X)                                                                         \
    ERGI_ZE_SYMBOLS(X)

/* A passing fault is a lack of resources, and a lasting one a lost device. The first prefix that
 * fits counts. */
static const struct vendor {
    const char *prefix;
    fault_family family;
    int32_t passing, lasting;
} vendors[] = {
    {"cupti", FAULT_CUPTI, 8, 999},
    {"cu", FAULT_CUDA, ERGI_CUDA_ERROR_OUT_OF_MEMORY, ERGI_CUDA_ERROR_LAUNCH_FAILED},
    {"cl", FAULT_OPENCL, ERGI_CL_OUT_OF_HOST_MEMORY, ERGI_CL_OUT_OF_RESOURCES},
    {"nvml", FAULT_NVML, ERGI_NVML_ERROR_UNKNOWN, ERGI_NVML_ERROR_GPU_IS_LOST},
    {"nvrtc", FAULT_NVRTC, ERGI_NVRTC_ERROR_OUT_OF_MEMORY, 11},
    {"ze", FAULT_LEVEL_ZERO, ERGI_ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
     ERGI_ZE_RESULT_ERROR_DEVICE_LOST},
};

static struct object_kind {
    const char *taken_by, *released_by;
    atomic_int count;
} kinds[] = {
    {"cuCtxPushCurrent*", "cuCtxPopCurrent*", 0},
    {"cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxRelease*", 0},
    {"cuEventCreate", "cuEventDestroy*", 0},
    {"cuGraphCreate", "cuGraphDestroy", 0},
    {"cuGraphInstantiate*", "cuGraphExecDestroy", 0},
    {"cuMemAlloc*", "cuMemFree*", 0},
    {"cuModuleLoad*", "cuModuleUnload", 0},
    {"cuStreamCreate*", "cuStreamDestroy*", 0},
    {"cl@(EnqueueFillBuffer|EnqueueNDRangeKernel|RetainEvent)", "clReleaseEvent", 0},
    {"clEnqueueMapBuffer", "clEnqueueUnmapMemObject", 0},
    {"cl@(Create|Retain)*", "clRelease*", 0},
    {"nvmlInit*", "nvmlShutdown", 0},
    {"nvrtcCreateProgram", "nvrtcDestroyProgram", 0},
    {"ze*Create*", "ze!(ModuleBuildLog)Destroy", 0},
    {"zeMemAlloc*", "zeMemFree", 0},
};

typedef struct {
    fault_point point;
    fault_function stand_in;
    bool is_optional;
    bool returns_text, returns_handle; /* otherwise a code */
    size_t parameter_count;
    fault_function real;
    const struct vendor *vendor;
    struct object_kind *takes, *releases;
} symbol;

static bool has_taken(const symbol *self, const uintptr_t *arguments, uintptr_t result) {
    if (self->returns_handle)
        return result != 0;
    /* A command makes an event only if its last argument asks for one. */
    bool is_command = strncmp(self->point.name, "clEnqueue", strlen("clEnqueue")) == 0;
    return (uint32_t)result == 0 && (!is_command || arguments[self->parameter_count - 1]);
}

/* A release that is to fail still happens, since nothing could be done about one that did not. */
static uintptr_t pass_on(symbol *self, const void *caller, FAULT_PARAMETERS) {
    const uintptr_t arguments[] = {FAULT_ARGUMENTS};
    bool fails = fault_strikes(&self->point, caller) && !self->returns_text;
    bool is_release = self->releases || strstr(self->point.name, "Destroy");
    uintptr_t result = !fails || is_release ? self->real(FAULT_ARGUMENTS) : 0;
    if (self->releases)
        self->releases->count--;
    if (!fails && self->takes && has_taken(self, arguments, result))
        self->takes->count++;
    if (!fails)
        return result;
    int32_t error = fault_lasts() ? self->vendor->lasting : self->vendor->passing;
    if (!self->returns_handle)
        return (uint32_t)error;
    *(int32_t *)arguments[self->parameter_count - 1] = error;
    return 0;
}

#define TWELFTH(a, b, c, d, e, f, g, h, i, j, k, twelfth, ...) twelfth
#define COUNT(...) TWELFTH(__VA_ARGS__, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define POINTER_CLASS __builtin_classify_type((void *)0)

/* NOLINTBEGIN(bugprone-macro-parentheses): types and lists cannot take them. */
#define DEFINE(need, result, function, parameters)                                                 \
    static uintptr_t stand_in_##function(FAULT_PARAMETERS);                                        \
    static symbol symbol_##function = {                                                            \
        .point.name = #function,                                                                   \
        .stand_in = stand_in_##function,                                                           \
        .is_optional = ERGI_SYMBOL_##need == ERGI_SYMBOL_OPTIONAL,                                 \
        .returns_text = __builtin_types_compatible_p(result, const char *),                        \
        .returns_handle = __builtin_classify_type((result)0) == POINTER_CLASS,                     \
        .parameter_count = COUNT parameters};                                                      \
    static uintptr_t stand_in_##function(FAULT_PARAMETERS) {                                       \
        return pass_on(&symbol_##function, __builtin_return_address(0), FAULT_ARGUMENTS);          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
ALL_SYMBOLS(DEFINE)

#define ADDRESS(need, result, function, parameters) &symbol_##function,
static symbol *const symbols[] = {ALL_SYMBOLS(ADDRESS)};

static void classify(symbol *self) {
    const char *name = self->point.name;
    const struct vendor *vendor = vendors;
    while (strncmp(name, vendor->prefix, strlen(vendor->prefix)) != 0)
        vendor++;
    self->vendor = vendor;
    self->point.family = vendor->family;
    for (size_t i = 0; i < ERGI_COUNT_OF(kinds) && !self->takes && !self->releases; i++) {
        self->takes = fnmatch(kinds[i].taken_by, name, FNM_EXTMATCH) ? NULL : &kinds[i];
        self->releases = fnmatch(kinds[i].released_by, name, FNM_EXTMATCH) ? NULL : &kinds[i];
    }
}

/* An optional symbol can also be missing, as from an older driver: that fault is "no:NAME". */
static bool is_missing(const symbol *self, const void *caller) {
    const char *hidden = getenv("FAULTS_WITHOUT");
    if (hidden && strcmp(hidden, self->point.name) == 0)
        return true;
    char name[64];
    snprintf(name, sizeof name, "no:%s", self->point.name);
    return self->is_optional && fault_strikes(&(fault_point){name, FAULT_SYMBOL}, caller);
}

/* NOLINTNEXTLINE(clang-diagnostic-reserved-*): the linker chooses this name. */
void *__wrap_dlsym(void *library, const char *name) {
    void *real = dlsym(library, name);
    for (size_t i = 0; real && i < ERGI_COUNT_OF(symbols); i++) {
        symbol *self = symbols[i];
        if (strcmp(self->point.name, name) != 0)
            continue;
        if (is_missing(self, __builtin_return_address(0)))
            return NULL;
        classify(self);
        self->real = (fault_function)real;
        return (void *)self->stand_in;
    }
    return real;
}

__attribute__((destructor)) static void report_kept_objects(void) {
    for (size_t i = 0; i < ERGI_COUNT_OF(kinds); i++) {
        char line[128];
        snprintf(line, sizeof line, "kept %d of %s\n", kinds[i].count, kinds[i].taken_by);
        if (kinds[i].count)
            fault_log(line);
    }
}
