/* What a recent loader adds. Linked with the driver's own files, it stands in for both. */
#include "fakes/level_zero/fake.h"

static bool started;

ze_result_t zesInit(uint32_t flags) {
    EXPECT(flags == 0 && !fake_sysman_started_by_variable());
    if (!fake_sysman_starts_by("init"))
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    started = fake_board_count() > 0;
    return started ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

ze_result_t zesDriverGet(uint32_t *pCount, zes_driver_handle_t *phDrivers) {
    EXPECT(started);
    if (fake_count(pCount, 1, phDrivers))
        *phDrivers = (zes_driver_handle_t)&started;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceGet(zes_driver_handle_t hDriver, uint32_t *pCount,
                         zes_device_handle_t *phDevices) {
    EXPECT(hDriver == (zes_driver_handle_t)&started);
    return fake_list_devices(true, pCount, (void **)phDevices);
}
