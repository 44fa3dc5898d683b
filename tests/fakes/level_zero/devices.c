/* Starting the driver, and describing its devices. */
#include "fakes/level_zero/fake.h"

#include <math.h>
#include <stdio.h>

static bool started;
static bool sysman_by_variable;
static double start_time;

bool fake_sysman_starts_by(const char *way) {
    const char *ways = fake_board_count() ? fake_board_text(0, "sysman", "both") : "both";
    return strcmp(ways, "both") == 0 || strcmp(ways, way) == 0;
}

bool fake_sysman_started_by_variable(void) {
    return sysman_by_variable;
}

ze_result_t zeInit(ze_init_flags_t flags) {
    LOCKED;
    if (!started) {
        const char *variable = getenv("ZES_ENABLE_SYSMAN");
        sysman_by_variable = variable && *variable == '1' && fake_sysman_starts_by("variable");
        start_time = fake_board_now();
        if (getenv("FAKE_ZE_SETS_VARIABLE"))
            setenv("FAKE_ZE_WAS_HERE", "1", 1);
    }
    started = true;
    return fake_board_count() ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

ze_result_t zeDriverGet(uint32_t *pCount, ze_driver_handle_t *phDrivers) {
    EXPECT(started);
    if (fake_count(pCount, 1, phDrivers))
        *phDrivers = (ze_driver_handle_t)&started;
    return ZE_RESULT_SUCCESS;
}

static uint32_t minor_version(void) {
    return (uint32_t)fake_board_number(0, "api", 4);
}

ze_result_t zeDriverGetApiVersion(ze_driver_handle_t hDriver, ze_api_version_t *version) {
    EXPECT(hDriver == (ze_driver_handle_t)&started);
    *version = ZE_MAKE_VERSION(1, minor_version());
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t hDriver,
                                  ze_driver_properties_t *pDriverProperties) {
    EXPECT(pDriverProperties->stype == ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
    pDriverProperties->driverVersion = 1 << 24 | 3 << 16 | 26241;
    return ZE_RESULT_SUCCESS;
}

fake_device *fake_device_handle(int gpu, int tile, bool of_sysman) {
    static fake_device devices[FAKE_BOARD_MAX_GPUS][FAKE_MAX_TILES + 1][2];
    EXPECT(tile < FAKE_MAX_TILES);
    fake_device *device = &devices[gpu][tile + 1][of_sysman];
    if (device->gpu != gpu || device->tile != tile || device->of_sysman != of_sysman)
        *device = (fake_device){gpu, tile, of_sysman};
    return device;
}

ze_result_t fake_list_devices(bool of_sysman, uint32_t *count, void **devices) {
    LOCKED;
    void *all[FAKE_BOARD_MAX_GPUS * FAKE_MAX_TILES];
    uint32_t found = 0;
    for (int gpu = 0; gpu < fake_board_count(); gpu++) {
        if (fake_board_number(gpu, "driver", 0) != FAKE_DRIVER_NUMBER)
            continue;
        if (of_sysman || !fake_board_flag(gpu, "flat"))
            all[found++] = fake_device_handle(gpu, -1, of_sysman);
        else
            for (int tile = 0; tile < fake_board_number(gpu, "tiles", 0); tile++)
                all[found++] = fake_device_handle(gpu, tile, false);
    }
    if (fake_count(count, found, devices))
        memcpy(devices, all, *count * sizeof *all);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGet(ze_driver_handle_t hDriver, uint32_t *pCount,
                        ze_device_handle_t *phDevices) {
    EXPECT(hDriver == (ze_driver_handle_t)&started);
    return fake_list_devices(false, pCount, (void **)phDevices);
}

static int gpu_of(ze_device_handle_t handle) {
    const fake_device *device = (fake_device *)handle;
    EXPECT(!device->of_sysman);
    return device->gpu;
}

static double timer_hertz(int gpu) {
    return fake_board_number(gpu, "timer", 19.2e6);
}

static uint32_t timer_bits(int gpu) {
    return (uint32_t)fake_board_number(gpu, "timer_bits", 36);
}

uint64_t fake_ticks(int gpu, double time) {
    uint64_t ticks = (uint64_t)llround((time - start_time - 0.5) * timer_hertz(gpu));
    if (timer_bits(gpu) == 64)
        return ticks;
    /* The other bits are not valid, so they may hold anything. */
    uint64_t valid = (UINT64_C(1) << timer_bits(gpu)) - 1;
    return (ticks & valid) | (ticks * UINT64_C(0x9e3779b97f4a7c15) & ~valid);
}

void fake_describe(const fake_device *device, ze_device_properties_t *properties) {
    int gpu = device->gpu;
    bool in_hertz = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    EXPECT(in_hertz ? minor_version() >= 2
                    : properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
    *properties = (ze_device_properties_t){
        .stype = properties->stype,
        .type = fake_board_flag(gpu, "npu") ? ZE_DEVICE_TYPE_VPU : ZE_DEVICE_TYPE_GPU,
        .vendorId = (uint32_t)fake_board_number(gpu, "vendor", 0x8086),
        .flags = fake_board_flag(gpu, "integrated") ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0,
        .coreClockRate = 2400,
        .maxMemAllocSize = UINT32_MAX,
        .numEUsPerSubslice = 16,
        .numSubslicesPerSlice = 4,
        .numSlices = 8,
        .timerResolution = (uint64_t)(in_hertz ? timer_hertz(gpu) : 1e9 / timer_hertz(gpu)),
        .timestampValidBits = timer_bits(gpu),
        .kernelTimestampValidBits = 16,
    };
    fake_board_uuid(gpu, device->tile, properties->uuid.id);
    snprintf(properties->name, sizeof properties->name, "%s", fake_board_text(gpu, "name", ""));
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t hDevice,
                                  ze_device_properties_t *pDeviceProperties) {
    EXPECT(gpu_of(hDevice) >= 0);
    fake_describe((fake_device *)hDevice, pDeviceProperties);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetComputeProperties(ze_device_handle_t hDevice,
                                         ze_device_compute_properties_t *pComputeProperties) {
    ze_device_compute_properties_t *out = pComputeProperties;
    EXPECT(out->stype == ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
    out->maxTotalGroupSize = FAKE_MAX_GROUP;
    out->maxGroupSizeX = out->maxGroupSizeY = out->maxGroupSizeZ = FAKE_MAX_GROUP;
    out->maxGroupCountX = INT32_MAX;
    out->maxGroupCountY = out->maxGroupCountZ = UINT16_MAX;
    out->maxSharedLocalMemory = FAKE_LOCAL_BYTES;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetModuleProperties(ze_device_handle_t hDevice,
                                        ze_device_module_properties_t *pModuleProperties) {
    EXPECT(pModuleProperties->stype == ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
    bool fp64 = !fake_board_flag(gpu_of(hDevice), "integrated");
    pModuleProperties->flags = ZE_DEVICE_MODULE_FLAG_FP16 | (fp64 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryProperties(ze_device_handle_t hDevice, uint32_t *pCount,
                                        ze_device_memory_properties_t *pMemProperties) {
    bool fill = fake_count(pCount, 2, pMemProperties);
    for (uint32_t i = 0; fill && i < *pCount; i++) {
        EXPECT(pMemProperties[i].stype == ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES);
        pMemProperties[i].totalSize = (uint64_t)fake_board_number(gpu_of(hDevice), "memory", 0) / 2;
    }
    return ZE_RESULT_SUCCESS;
}

/* The first group only copies. */
ze_result_t zeDeviceGetCommandQueueGroupProperties(
    ze_device_handle_t hDevice, uint32_t *pCount,
    ze_command_queue_group_properties_t *pCommandQueueGroupProperties) {
    bool fill = fake_count(pCount, 2, pCommandQueueGroupProperties);
    for (uint32_t i = 0; fill && i < *pCount; i++) {
        ze_command_queue_group_properties_t *group = &pCommandQueueGroupProperties[i];
        EXPECT(group->stype == ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES);
        group->flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                       (i ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE : 0);
        group->maxMemoryFillPatternSize =
            (size_t)fake_board_number(gpu_of(hDevice), "pattern", 128);
        group->numQueues = 1;
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetGlobalTimestamps(ze_device_handle_t hDevice, uint64_t *hostTimestamp,
                                        uint64_t *deviceTimestamp) {
    if (fake_board_flag(gpu_of(hDevice), "no_clock"))
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    *hostTimestamp = 0; /* on no clock that the specification names */
    *deviceTimestamp = fake_ticks(gpu_of(hDevice), fake_board_now());
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDevicePciGetPropertiesExt(ze_device_handle_t hDevice,
                                        ze_pci_ext_properties_t *pPciProperties) {
    EXPECT(pPciProperties->stype == ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
    if (fake_board_flag(gpu_of(hDevice), "no_pci"))
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    fake_pci pci = fake_board_pci(gpu_of(hDevice));
    pPciProperties->address = (ze_pci_address_ext_t){pci.domain, pci.bus, pci.device, pci.function};
    return ZE_RESULT_SUCCESS;
}
