#include "cupti/devices.h"

#include "base/hardware_id.h"
#include "base/text.h"
#include "log.h"
#include "names.h"
#include "replay/remembered.h"
#include "vendor/cuda.h"

#include <stdatomic.h>

enum { MOST_DEVICES = 256 };

static _Atomic uint32_t names[MOST_DEVICES];

static void identify(int ordinal) {
    uint8_t uuid[ERGI_UUID_BYTES];
    ergi_cu_result result = (ergi_cuda.cuDeviceGetUuid_v2
                                 ? ergi_cuda.cuDeviceGetUuid_v2
                                 : ergi_cuda.cuDeviceGetUuid)((struct CUuuid_st *)uuid, ordinal);
    if (result != ERGI_CUDA_SUCCESS) {
        ergi_log("device %d has no UUID: CUDA error %u", ordinal, result);
        return;
    }
    char name[ERG_ID_SIZE];
    ergi_text text = ergi_text_start(name, sizeof name);
    ergi_text_add(&text, "GPU");
    for (int i = 0; i < ERGI_UUID_BYTES; i++)
        ergi_text_add(&text, "%s%02x", i <= 10 && i != 2 && i % 2 == 0 ? "-" : "", uuid[i]);
    names[ordinal] = ergi_name_id(name);
    ergi_log("device %d is %s", ordinal, name);
    ergi_remembered_load(names[ordinal], name);
}

void ergi_devices_identify(void) {
    int count = 0;
    if (ergi_cuda_load() != ERG_OK || ergi_cuda.cuDeviceGetCount(&count) != ERGI_CUDA_SUCCESS)
        return;
    for (int ordinal = 0; ordinal < count && ordinal < MOST_DEVICES; ordinal++)
        if (!names[ordinal])
            identify(ordinal);
}

uint32_t ergi_device_name(uint32_t ordinal) {
    static atomic_flag has_asked_again = ATOMIC_FLAG_INIT;
    if (ordinal >= MOST_DEVICES)
        return 0;
    if (!names[ordinal] && !atomic_flag_test_and_set(&has_asked_again))
        ergi_devices_identify();
    return names[ordinal];
}
