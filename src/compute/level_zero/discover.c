#include "compute/level_zero/level_zero.h"

#include <math.h>

/* No device has nearly so many kinds of memory. */
enum { MAX_MEMORIES = 16 };

static int64_t memory_bytes(ergi_ze_device device) {
    ergi_ze_device_memory_properties memories[MAX_MEMORIES] = {0};
    for (size_t i = 0; i < MAX_MEMORIES; i++)
        memories[i].stype = ERGI_ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES;
    uint32_t count = 0;
    if (ERGI_ZE_CALL(zeDeviceGetMemoryProperties, device, &count, NULL) != ERG_OK ||
        count > MAX_MEMORIES ||
        ERGI_ZE_CALL(zeDeviceGetMemoryProperties, device, &count, memories) != ERG_OK)
        return -1;
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += memories[i].totalSize;
    return total ? (int64_t)total : -1;
}

static erg_device_info read_info(ergi_ze_found found, const ergi_ze_device_properties *properties) {
    erg_device_info info = ERG_INIT(erg_device_info);
    info.memory_total_bytes = memory_bytes(found.device);
    info.memory_free_bytes = info.capability_major = info.capability_minor = -1;
    info.max_work_group_size = info.fp64 = -1;

    /* Execution units, as Intel's OpenCL driver counts them. */
    uint32_t units =
        properties->numSlices * properties->numSubslicesPerSlice * properties->numEUsPerSubslice;
    info.compute_units = units ? (int)units : -1;

    ergi_ze_device_compute_properties compute = {
        .stype = ERGI_ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    if (ERGI_ZE_CALL(zeDeviceGetComputeProperties, found.device, &compute) == ERG_OK)
        info.max_work_group_size = (int)compute.maxTotalGroupSize;
    ergi_ze_device_module_properties module = {.stype =
                                                   ERGI_ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    if (ERGI_ZE_CALL(zeDeviceGetModuleProperties, found.device, &module) == ERG_OK)
        info.fp64 = (module.flags & ERGI_ZE_DEVICE_MODULE_FLAG_FP64) != 0;
    uint32_t version;
    if (ERGI_ZE_CALL(zeDriverGetApiVersion, found.driver, &version) == ERG_OK)
        snprintf(info.compute_capability, sizeof info.compute_capability, "Level Zero %u.%u",
                 version >> 16, version & 0xffff);
    return info;
}

static ergi_hardware_id read_id(ergi_ze_found found, const ergi_ze_device_properties *properties) {
    ergi_ze_pci_ext_properties pci = {.stype = ERGI_ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
    bool has_pci = ergi_ze.zeDevicePciGetPropertiesExt &&
                   ERGI_ZE_CALL(zeDevicePciGetPropertiesExt, found.device, &pci) == ERG_OK;
    ergi_hardware_id id = ergi_ze_hardware_id(properties, has_pci ? &pci.address : NULL);

    ergi_ze_driver_properties driver = {.stype = ERGI_ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    if (ERGI_ZE_CALL(zeDriverGetProperties, found.driver, &driver) == ERG_OK)
        snprintf(id.driver_version, sizeof id.driver_version, "%u.%u.%u",
                 driver.driverVersion >> 24, (driver.driverVersion >> 16) & 0xff,
                 driver.driverVersion & 0xffff);
    return id;
}

/* A flat device hierarchy shows a tile as a whole device, and the affinity mask may hide its
 * siblings. Intel's GPU driver still ends a tile's UUID with its number from 1, and a board's with
 * 0. */
static bool is_tile(const ergi_ze_device_properties *properties) {
    enum { MAX_TILES = 4 };
    uint8_t number = properties->uuid[ERGI_UUID_BYTES - 1];
    return (properties->flags & ERGI_ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE) ||
           (ergi_vendor_of_pci_id(properties->vendorId) == ERG_VENDOR_INTEL &&
            properties->type == ERGI_ZE_DEVICE_TYPE_GPU && number >= 1 && number <= MAX_TILES);
}

static erg_status add_device(ergi_ze_found found, ergi_compute_device_list *devices) {
    ergi_ze_device_properties properties = {.stype = ERGI_ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ERGI_TRY(ERGI_ZE_CALL(zeDeviceGetProperties, found.device, &properties));
    ergi_compute_device device = {
        .backend = &ergi_level_zero_backend,
        .id = read_id(found, &properties),
        .info = read_info(found, &properties),
        .max_clock_hertz = properties.coreClockRate ? properties.coreClockRate * 1e6 : NAN,
        .lanes_per_unit = properties.physicalEUSimdWidth,
        .is_partition = is_tile(&properties),
        .native_device = found.device,
        .native_platform = found.driver,
    };
    return ERGI_PUSH(devices, device) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

static erg_status discover(ergi_compute_device_list *devices) {
    size_t before = devices->count;
    ergi_ze_found_list found = {0};
    erg_status status = ergi_ze_devices(&found);
    for (size_t i = 0; i < found.count && status != ERG_ERROR_OUT_OF_MEMORY; i++)
        status = add_device(found.items[i], devices);
    free(found.items);
    return devices->count > before && status != ERG_ERROR_OUT_OF_MEMORY ? ERG_OK : status;
}

const ergi_compute_backend ergi_level_zero_backend = {
    .framework = ERG_FRAMEWORK_LEVEL_ZERO,
    .remedy = ERGI_ZE_REMEDY,
    .discover = discover,
    .ops = &ergi_level_zero_ops,
};
