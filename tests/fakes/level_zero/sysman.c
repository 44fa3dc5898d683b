/* Sysman. A handle is a part of a GPU: a power domain, a thermometer, a clock or a memory module.
 */
#include "fakes/level_zero/fake.h"

#include <stdio.h>

enum { MAX_PARTS = 16, POWER_DOMAIN_GPU = 5 };

typedef struct {
    int gpu;
    uint32_t index;
} part;

static int gpu_of(zes_device_handle_t handle) {
    const fake_device *device = (fake_device *)handle;
    EXPECT(device->of_sysman || fake_sysman_started_by_variable());
    return device->gpu;
}

static uint32_t tiles_of(int gpu) {
    return (uint32_t)fake_board_number(gpu, "tiles", 0);
}

static ze_result_t list_parts(int gpu, uint32_t available, uint32_t *count, void *handles) {
    static part parts[FAKE_BOARD_MAX_GPUS][MAX_PARTS];
    LOCKED;
    bool fill = fake_count(count, available, handles);
    for (uint32_t i = 0; fill && i < *count; i++) {
        if (parts[gpu][i].gpu != gpu || parts[gpu][i].index != i)
            parts[gpu][i] = (part){gpu, i};
        ((part **)handles)[i] = &parts[gpu][i];
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t list_unless_bare(zes_device_handle_t device, uint32_t available, uint32_t *count,
                                    void *handles) {
    if (fake_board_flag(gpu_of(device), "bare"))
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    return list_parts(gpu_of(device), available, count, handles);
}

ze_result_t zesDeviceGetProperties(zes_device_handle_t hDevice,
                                   zes_device_properties_t *pProperties) {
    const fake_device *device = (fake_device *)hDevice;
    EXPECT(pProperties->stype == ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES);
    if (!device->of_sysman && !fake_sysman_started_by_variable())
        return ZE_RESULT_ERROR_UNINITIALIZED;
    pProperties->core.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
    fake_describe(&(fake_device){.gpu = device->gpu, .tile = -1}, &pProperties->core);
    pProperties->numSubdevices = tiles_of(device->gpu);
    snprintf(pProperties->driverVersion, sizeof pProperties->driverVersion, "fake-kmd");
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesDevicePciGetProperties(zes_device_handle_t hDevice,
                                      zes_pci_properties_t *pProperties) {
    EXPECT(pProperties->stype == ZES_STRUCTURE_TYPE_PCI_PROPERTIES);
    fake_pci pci = fake_board_pci(gpu_of(hDevice));
    pProperties->address = (zes_pci_address_t){pci.domain, pci.bus, pci.device, pci.function};
    return ZE_RESULT_SUCCESS;
}

typedef struct {
    char letter;
    int tile;
    uint32_t kind;
    double share; /* of the board's energy */
} domain;

static uint32_t domains_of(int gpu, domain domains[MAX_PARTS]) {
    uint32_t count = 0;
    for (const char *letter = fake_board_text(gpu, "domains", "cp"); *letter; letter++) {
        switch (*letter) {
        case 'c': domains[count++] = (domain){'c', -1, ZES_POWER_DOMAIN_CARD, 1}; break;
        case 'p': domains[count++] = (domain){'p', -1, ZES_POWER_DOMAIN_PACKAGE, 0.8}; break;
        case 'u': domains[count++] = (domain){'u', -1, ZES_POWER_DOMAIN_UNKNOWN, 0.9}; break;
        case 'g': domains[count++] = (domain){'g', -1, POWER_DOMAIN_GPU, 0.5}; break;
        default:
            for (int tile = 0; tile < (*letter == 't' ? (int)tiles_of(gpu) : 1); tile++)
                domains[count++] =
                    (domain){*letter, tile, ZES_POWER_DOMAIN_PACKAGE, 0.3 + 0.1 * tile};
        }
    }
    return count;
}

static domain domain_of(zes_pwr_handle_t handle) {
    domain domains[MAX_PARTS];
    const part *self = (part *)handle;
    EXPECT(self->index < domains_of(self->gpu, domains));
    return domains[self->index];
}

ze_result_t zesDeviceEnumPowerDomains(zes_device_handle_t hDevice, uint32_t *pCount,
                                      zes_pwr_handle_t *phPower) {
    domain domains[MAX_PARTS];
    return list_parts(gpu_of(hDevice), domains_of(gpu_of(hDevice), domains), pCount, phPower);
}

ze_result_t zesPowerGetProperties(zes_pwr_handle_t hPower, zes_power_properties_t *pProperties) {
    EXPECT(pProperties->stype == ZES_STRUCTURE_TYPE_POWER_PROPERTIES);
    domain self = domain_of(hPower);
    pProperties->onSubdevice = self.tile >= 0;
    pProperties->subdeviceId = (uint32_t)self.tile;
    zes_power_ext_properties_t *extra = pProperties->pNext;
    if (extra && self.letter != 'u') {
        EXPECT(extra->stype == ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES);
        extra->domain = self.kind;
        extra->defaultLimit->limit = -1;
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesPowerGetEnergyCounter(zes_pwr_handle_t hPower, zes_power_energy_counter_t *pEnergy) {
    int gpu = ((part *)hPower)->gpu;
    domain self = domain_of(hPower);
    if (strchr(fake_board_text(gpu, "denied", ""), self.letter))
        return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
    double now = fake_board_now();
    pEnergy->energy = (uint64_t)(fake_board_at(gpu, now).joules * self.share * 1e6);
    pEnergy->timestamp = (uint64_t)(now * 1e6);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesPowerGetLimits(zes_pwr_handle_t hPower, zes_power_sustained_limit_t *pSustained,
                              zes_power_burst_limit_t *pBurst, zes_power_peak_limit_t *pPeak) {
    int gpu = ((part *)hPower)->gpu;
    domain self = domain_of(hPower);
    if (self.tile >= 0 || fake_board_flag(gpu, "bare"))
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    double milliwatts = fake_board_number(gpu, "limit", 0) * self.share * 1e3;
    *pSustained = (zes_power_sustained_limit_t){true, (int32_t)milliwatts, -1};
    return ZE_RESULT_SUCCESS;
}

static const struct {
    zes_temp_sensors_t type;
    double celsius;
} thermometers[] = {{ZES_TEMP_SENSORS_GLOBAL, 70},
                    {ZES_TEMP_SENSORS_GPU, 61},
                    {ZES_TEMP_SENSORS_GPU, 58},
                    {ZES_TEMP_SENSORS_MEMORY, 70}};

ze_result_t zesDeviceEnumTemperatureSensors(zes_device_handle_t hDevice, uint32_t *pCount,
                                            zes_temp_handle_t *phTemperature) {
    return list_unless_bare(hDevice, 4, pCount, phTemperature);
}

ze_result_t zesTemperatureGetProperties(zes_temp_handle_t hTemperature,
                                        zes_temp_properties_t *pProperties) {
    EXPECT(pProperties->stype == ZES_STRUCTURE_TYPE_TEMP_PROPERTIES);
    pProperties->type = thermometers[((part *)hTemperature)->index].type;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesTemperatureGetState(zes_temp_handle_t hTemperature, double *pTemperature) {
    *pTemperature = thermometers[((part *)hTemperature)->index].celsius;
    return ZE_RESULT_SUCCESS;
}

/* The cores, the memory, and the media engine of later versions. */
ze_result_t zesDeviceEnumFrequencyDomains(zes_device_handle_t hDevice, uint32_t *pCount,
                                          zes_freq_handle_t *phFrequency) {
    return list_unless_bare(hDevice, 3, pCount, phFrequency);
}

ze_result_t zesFrequencyGetProperties(zes_freq_handle_t hFrequency,
                                      zes_freq_properties_t *pProperties) {
    EXPECT(pProperties->stype == ZES_STRUCTURE_TYPE_FREQ_PROPERTIES);
    pProperties->type = ((part *)hFrequency)->index;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesFrequencyGetState(zes_freq_handle_t hFrequency, zes_freq_state_t *pState) {
    const part *self = (part *)hFrequency;
    EXPECT(pState->stype == ZES_STRUCTURE_TYPE_FREQ_STATE);
    pState->actual = (double[]){2100, 1000, 3000}[self->index];
    pState->throttleReasons = (uint32_t)fake_board_number(self->gpu, "throttle", 0);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumMemoryModules(zes_device_handle_t hDevice, uint32_t *pCount,
                                       zes_mem_handle_t *phMemory) {
    return list_unless_bare(hDevice, 2, pCount, phMemory);
}

ze_result_t zesMemoryGetState(zes_mem_handle_t hMemory, zes_mem_state_t *pState) {
    EXPECT(pState->stype == ZES_STRUCTURE_TYPE_MEM_STATE);
    pState->size = (uint64_t)fake_board_number(((part *)hMemory)->gpu, "memory", 0) / 2;
    pState->free = pState->size / 4;
    return ZE_RESULT_SUCCESS;
}
