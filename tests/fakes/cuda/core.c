#include "fakes/cuda/fake.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_initialised, is_inherited;
static _Thread_local ergi_cu_context stack[16];
static _Thread_local size_t depth;

static void enter_child(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_inherited = true;
}

static void log_call(const char *function) {
    const char *path = getenv("FAKE_CUDA_LOG");
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file >= 0) {
        dprintf(file, "%s\n", function);
        close(file);
    }
}

ergi_cu_result fake_enter(const char *function, fake_need need) {
    pthread_mutex_lock(&lock);
    log_call(function);
    const char *failure = getenv("FAKE_CUDA_FAIL");
    size_t length = strlen(function);
    if (failure && strncmp(failure, function, length) == 0 && failure[length] == ':')
        return (ergi_cu_result)strtoul(failure + length + 1, NULL, 10);
    EXPECT(need < NEEDS_INIT || (is_initialised && !is_inherited), NOT_INITIALIZED);
    EXPECT(need < NEEDS_CONTEXT || fake_current(), INVALID_CONTEXT);
    EXPECT(need < NEEDS_NO_CAPTURE || !fake_spoils_capture(), STREAM_CAPTURE_UNSUPPORTED);
    return 0;
}

void fake_leave(ergi_cu_result *unused) {
    pthread_mutex_unlock(&lock);
}

void fake_wait_until(double time) {
    pthread_mutex_unlock(&lock);
    struct timespec end = {(time_t)time, (long)((time - floor(time)) * 1e9)};
    while (fake_board_now() < time)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
    pthread_mutex_lock(&lock);
}

static double driver_setting(const char *key, double fallback) {
    return fake_board_count() ? fake_board_number(0, key, fallback) : fallback;
}

ergi_cu_result cuInit(unsigned flags) {
    fake_start_injection();
    ENTER(NEEDS_NOTHING);
    EXPECT(!is_inherited, NOT_INITIALIZED);
    ergi_cu_result error = (ergi_cu_result)driver_setting("cuda_error", 0);
    if (error)
        return error;
    /* A test may change the machine whenever no context is alive. */
    bool is_in_use = false;
    for (int i = 0; i < fake_device_count; i++)
        is_in_use |= fake_devices[i].references > 0;
    if (!is_in_use)
        fake_find_devices();
    EXPECT(fake_device_count > 0, NO_DEVICE);
    if (!is_initialised)
        pthread_atfork(NULL, NULL, enter_child);
    is_initialised = true;
    return 0;
}

ergi_cu_result cuDriverGetVersion(int *version) {
    ENTER(NEEDS_NOTHING);
    *version = (int)driver_setting("cuda_version", 13000);
    return 0;
}

ergi_cu_result cuGetErrorName(ergi_cu_result error, const char **name) {
#define NAME(constant, value)                                                                      \
    if (error == (value) && strncmp(#constant, "CUDA_", 5) == 0)                                   \
        *name = #constant;
    *name = NULL;
    ERGI_CUDA_CONSTANTS(NAME)
    return *name ? 0 : ERGI_CUDA_ERROR_INVALID_VALUE;
}

ergi_cu_result cuGetErrorString(ergi_cu_result error, const char **words) {
    *words =
        error == ERGI_CUDA_ERROR_NO_DEVICE ? "no device is visible" : "the fake driver refused";
    return 0;
}

ergi_cu_context fake_current(void) {
    return depth && stack[depth - 1]->references > 0 ? stack[depth - 1] : NULL;
}

ergi_cu_result cuDevicePrimaryCtxRetain(ergi_cu_context *context, int device) {
    ENTER(NEEDS_INIT);
    EXPECT(device >= 0 && device < fake_device_count, INVALID_DEVICE);
    ergi_cu_context primary = *context = &fake_devices[device];
    primary->references++;
    double watts = fake_board_number(primary->gpu, "context_watts", 0);
    if (watts > 0 && !primary->has_raised_idle)
        fake_board_add_load(primary->gpu, fake_board_now(), INFINITY, watts);
    primary->has_raised_idle = true;
    return 0;
}

ergi_cu_result cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
    ENTER(NEEDS_INIT);
    EXPECT(device >= 0 && device < fake_device_count, INVALID_DEVICE);
    *flags = 0;
    *active = fake_devices[device].references > 0;
    return 0;
}

ergi_cu_result cuDevicePrimaryCtxRelease_v2(int device) {
    ENTER(NEEDS_INIT);
    EXPECT(device >= 0 && device < fake_device_count, INVALID_DEVICE);
    EXPECT(fake_devices[device].references > 0, INVALID_CONTEXT);
    fake_devices[device].references--;
    return 0;
}

ergi_cu_result cuCtxGetCurrent(ergi_cu_context *context) {
    ENTER(NEEDS_INIT);
    *context = depth ? stack[depth - 1] : NULL;
    return 0;
}

ergi_cu_result cuCtxPushCurrent_v2(ergi_cu_context context) {
    ENTER(NEEDS_INIT);
    EXPECT(context && depth < ERGI_COUNT_OF(stack), INVALID_VALUE);
    stack[depth++] = context;
    return 0;
}

ergi_cu_result cuCtxPopCurrent_v2(ergi_cu_context *context) {
    ENTER(NEEDS_INIT);
    EXPECT(depth > 0, INVALID_CONTEXT);
    depth--;
    if (context)
        *context = stack[depth];
    return 0;
}

ergi_cu_result cuCtxGetDevice(int *device) {
    ENTER(NEEDS_CONTEXT);
    *device = (int)(fake_current() - fake_devices);
    return 0;
}

/* NVRTC 13 asks the driver for its private compilation cache, and does without. */
ergi_cu_result cuGetExportTable(const void **table, const struct CUuuid_st *id) {
    *table = NULL;
    return ERGI_CUDA_ERROR_NOT_SUPPORTED;
}
