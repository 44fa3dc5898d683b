/* The required symbols, and the faults that all calls share. */
#include "fakes/nvml/fake.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static struct ergi_nvml_device_handle handles[FAKE_BOARD_MAX_GPUS][1 + FAKE_NVML_MAX_SLICES];
static pthread_once_t once = PTHREAD_ONCE_INIT;
static double started;
static atomic_int users;

static void start(void) {
    started = fake_board_now();
    for (int gpu = 0; gpu < FAKE_BOARD_MAX_GPUS; gpu++)
        for (int slice = FAKE_BOARD_WHOLE; slice < FAKE_NVML_MAX_SLICES; slice++)
            *fake_nvml_handle(gpu, slice) = (struct ergi_nvml_device_handle){gpu, slice};
}

ergi_nvml_device fake_nvml_handle(int gpu, int slice) {
    return &handles[gpu][slice - FAKE_BOARD_WHOLE];
}

double fake_nvml_time(int gpu, const char *key) {
    const char *text = fake_board_text(gpu, key, "inf");
    return text[0] == '@' ? fake_board_parse(text + 1) : started + fake_board_parse(text);
}

void fake_nvml_sleep(double seconds) {
    struct timespec left = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    while (seconds > 0 && nanosleep(&left, &left) != 0)
        continue;
}

ergi_nvml_result fake_nvml_copy(char *text, unsigned capacity, const char *source) {
    if (strlen(source) >= capacity)
        return ERGI_NVML_ERROR_INSUFFICIENT_SIZE;
    memcpy(text, source, strlen(source) + 1);
    return ERGI_NVML_SUCCESS;
}

static bool is_between(int gpu, const char *from, const char *until) {
    double now = fake_board_now();
    return now >= fake_nvml_time(gpu, from) && now < fake_nvml_time(gpu, until);
}

ergi_nvml_result fake_nvml_enter(ergi_nvml_device device) {
    if (users <= 0)
        return ERGI_NVML_ERROR_UNINITIALIZED;
    if (!device)
        return ERGI_NVML_ERROR_INVALID_ARGUMENT;
    fake_nvml_sleep(fake_board_number(device->gpu, "cost", 0));
    while (is_between(device->gpu, "block_from", "block_until"))
        fake_nvml_sleep(fmin(fake_nvml_time(device->gpu, "block_until") - fake_board_now(), 0.1));
    if (is_between(device->gpu, "fail_from", "fail_until"))
        return (int)fake_board_number(device->gpu, "fail_code", ERGI_NVML_ERROR_UNKNOWN);
    return ERGI_NVML_SUCCESS;
}

ergi_nvml_result nvmlInit_v2(void) {
    pthread_once(&once, start);
    if (fake_board_flag(0, "mismatch"))
        return ERGI_NVML_ERROR_LIB_RM_VERSION_MISMATCH;
    if (fake_board_flag(0, "stub"))
        return ERGI_NVML_ERROR_DRIVER_NOT_LOADED;
    fake_nvml_sleep(fake_board_number(0, "init_cost", 0));
    users++;
    return ERGI_NVML_SUCCESS;
}

ergi_nvml_result nvmlShutdown(void) {
    if (users <= 0)
        return ERGI_NVML_ERROR_UNINITIALIZED;
    users--;
    return ERGI_NVML_SUCCESS;
}

ergi_nvml_result nvmlDeviceGetCount_v2(unsigned *count) {
    *count = (unsigned)fake_board_count();
    return users > 0 ? ERGI_NVML_SUCCESS : ERGI_NVML_ERROR_UNINITIALIZED;
}

ergi_nvml_result nvmlDeviceGetHandleByIndex_v2(unsigned index, ergi_nvml_device *device) {
    fake_nvml_sleep(fake_board_number(0, "open_cost", 0));
    if (index >= (unsigned)fake_board_count())
        return ERGI_NVML_ERROR_INVALID_ARGUMENT;
    *device = fake_nvml_handle((int)index, FAKE_BOARD_WHOLE);
    return (int)fake_board_number((int)index, "handle_error", ERGI_NVML_SUCCESS);
}

ergi_nvml_result nvmlDeviceGetUUID(ergi_nvml_device device, char *text, unsigned capacity) {
    if (fake_board_flag(device->gpu, "no_uuid"))
        return ERGI_NVML_ERROR_NOT_SUPPORTED;
    uint8_t uuid[16];
    fake_board_uuid(device->gpu, device->slice, uuid);
    char whole[48];
    int length = sprintf(whole, device->slice == FAKE_BOARD_WHOLE ? "GPU" : "MIG");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        length += sprintf(whole + length, starts_group ? "-%02x" : "%02x", uuid[i]);
    }
    return fake_nvml_copy(text, capacity, whole);
}

ergi_nvml_result nvmlDeviceGetPciInfo_v3(ergi_nvml_device device, ergi_nvml_pci *pci) {
    if (fake_board_flag(device->gpu, "no_pci"))
        return ERGI_NVML_ERROR_NOT_SUPPORTED;
    fake_pci at = fake_board_pci(device->gpu);
    *pci = (ergi_nvml_pci){.domain = at.domain, .bus = at.bus, .device = at.device};
    snprintf(pci->address, sizeof pci->address, "%08X:%02X:%02X.%X", at.domain, at.bus, at.device,
             at.function & 7);
    return ERGI_NVML_SUCCESS;
}
