/* Discovery, look-ups, and all that a device tells of itself. */
#include "scenario.h"

#include "fakes/board/board.h"

#include <gpuerg_private.h>

enum { MOST_DEVICES = 16 };

/* A fault can change which devices are listed, so each fact is named after its device. */
#define DEVICE_FACT(number) printf("fact %s %s=%.9g\n", id, #number, (double)(number))

static void describe_abilities(erg_device *device, const char *id) {
    erg_device_info info = ERG_INIT(erg_device_info);
    if (OK(erg_device_get_info(device, &info))) {
        printf("fact %s %s units=%d\n", id, erg_framework_name(info.framework), info.compute_units);
        DEVICE_FACT(info.memory_total_bytes);
        DEVICE_FACT(info.capability_major);
        DEVICE_FACT(info.capability_minor);
    }
    void *native;
    if (info.framework)
        OK(erg_device_get_native(device, info.framework, &native, NULL));
    erg_gpu_spec spec = ERG_INIT(erg_gpu_spec);
    if (info.framework == ERG_FRAMEWORK_CUDA && OK(erg_device_get_spec(device, &spec))) {
        DEVICE_FACT(spec.units);
        DEVICE_FACT(spec.max_warps_per_unit);
        DEVICE_FACT(spec.shared_bytes_per_unit);
    }
    erg_efficiency efficiency = ERG_INIT(erg_efficiency);
    if (info.framework)
        OK(erg_device_get_efficiency(device, ERG_BOUND_COMPUTE, &efficiency));
}

static void describe_state(erg_device *device, const char *id) {
    erg_device_state state = ERG_INIT(erg_device_state);
    if (OK(erg_device_get_state(device, &state))) {
        DEVICE_FACT(state.temperature_celsius);
        DEVICE_FACT(state.core_clock_hertz);
        DEVICE_FACT(state.memory_clock_hertz);
        DEVICE_FACT(state.power_limit_watts);
        DEVICE_FACT(state.throttled);
    }
    double watts;
    if (!OK(erg_device_power(device, &watts)))
        return;
    /* A board's power may come from its counter, which a late read blurs; a file's is exact. */
    if (fake_board_count())
        EXPECT(fabs(watts / fake_board_number(0, "idle", 0) - 1) < 0.1);
    else
        DEVICE_FACT(watts);
}

static void expect_found(erg_status status, erg_device **found, const erg_device *expected) {
    if (!succeeded(status, "a look-up"))
        return;
    EXPECT(erg_device_compare(*found, expected) == 0);
    erg_device_release(*found);
}

static void look_up(erg_device *device, const erg_device_identity *identity) {
    erg_device *found = NULL;
    expect_found(erg_device_find(identity->unique_id, &found), &found, device);
    expect_found(erg_device_find_by_unique_id(identity->unique_id, &found), &found, device);
    if (*identity->uuid)
        expect_found(erg_device_find_by_uuid(identity->uuid, &found), &found, device);
    if (*identity->pci && OK(erg_device_find_by_pci(identity->pci, &found)))
        erg_device_release(found);
    if (OK(erg_device_find_by_vendor(identity->vendor, &found)))
        erg_device_release(found);
}

static void describe(erg_device *device) {
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    if (!OK(erg_device_get_identity(device, &identity)))
        return;
    describe_abilities(device, identity.unique_id);
    if (*identity.sensor)
        describe_state(device, identity.unique_id);
    look_up(device, &identity);
}

static void release(erg_device **devices, size_t count) {
    for (size_t i = 0; i < count && i < MOST_DEVICES; i++)
        erg_device_release(devices[i]);
}

void devices_scenario(void) {
    erg_device *devices[MOST_DEVICES];
    size_t count;
    if (OK(erg_device_list(ERG_DEVICES_ALL, devices, MOST_DEVICES, &count))) {
        for (size_t i = 0; i < count && i < MOST_DEVICES; i++)
            describe(devices[i]);
        release(devices, count);
    }
    if (OK(erg_device_rank(ERG_BOUND_MEMORY, devices, MOST_DEVICES, &count)))
        release(devices, count);
    if (OK(erg_device_most_efficient(ERG_BOUND_COMPUTE, devices, NULL)))
        release(devices, 1);
    erg_backend_report report = ERG_INIT(erg_backend_report);
    for (size_t i = 0; i < erg_backend_count(ERG_DEVICES_ALL); i++)
        if (OK(erg_backend_get_report(ERG_DEVICES_ALL, i, &report)))
            EXPECT(report.status == ERG_OK || *report.detail);
    erg_backends_describe(ERG_DEVICES_ALL, NULL, 0);
}
