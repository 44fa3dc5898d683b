/* Finds NVIDIA boards and their MIG slices. */
#include "base/error.h"
#include "base/text.h"
#include "sensor/nvml_sensor.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* One initialisation of the library, which lasts as long as any sensor that it found. */
typedef struct {
    ergi_nvml nvml;
    atomic_int users;
} session;

static void release_session(session *shared) {
    if (atomic_fetch_sub(&shared->users, 1) == 1) {
        shared->nvml.nvmlShutdown();
        free(shared);
    }
}

static void destroy(ergi_sensor *base) {
    release_session((session *)((ergi_nvml_sensor *)base)->nvml);
    free(base);
}

static erg_status read_name_and_uuid(const ergi_nvml *nvml, ergi_nvml_device device,
                                     ergi_hardware_id *id) {
    char name[ERGI_NVML_DEVICE_NAME_V2_BUFFER_SIZE] = "";
    if (ERGI_NVML_CALL(nvml, nvmlDeviceGetName, device, name, sizeof name) == ERGI_NVML_SUCCESS)
        ERGI_COPY_STRING(id->name, name);

    char uuid[ERGI_NVML_DEVICE_UUID_V2_BUFFER_SIZE] = "";
    ergi_nvml_result result = nvml->nvmlDeviceGetUUID(device, uuid, sizeof uuid);
    /* Drivers before R470 name a slice "MIG-GPU-board/1/0", which is no UUID. */
    if (result != ERGI_NVML_SUCCESS || ergi_uuid_parse(uuid, id->uuid) != 2 * sizeof id->uuid)
        memset(id->uuid, 0, sizeof id->uuid);
    return ergi_nvml_check(nvml, result, "read a GPU's UUID");
}

static erg_status list_partitions(ergi_sensor *base, ergi_hardware_id *partitions, size_t capacity,
                                  size_t *count) {
    const ergi_nvml *nvml = ((ergi_nvml_sensor *)base)->nvml;
    ergi_nvml_device board = ((ergi_nvml_sensor *)base)->device;
    *count = 0;
    unsigned mode = 0;
    unsigned pending;
    ergi_nvml_result result = ERGI_NVML_CALL(nvml, nvmlDeviceGetMigMode, board, &mode, &pending);
    if (result != ERGI_NVML_SUCCESS || mode != ERGI_NVML_DEVICE_MIG_ENABLE)
        return ERG_OK;
    unsigned places = 0;
    result = ERGI_NVML_CALL(nvml, nvmlDeviceGetMaxMigDeviceCount, board, &places);
    ERGI_TRY(ergi_nvml_check(nvml, result, "count the MIG slices"));
    for (unsigned place = 0; place < places; place++) {
        ergi_nvml_device slice;
        ergi_hardware_id id = base->id;
        /* A place may be empty, or belong to another container. */
        result = ERGI_NVML_CALL(nvml, nvmlDeviceGetMigDeviceHandleByIndex, board, place, &slice);
        if (result != ERGI_NVML_SUCCESS || read_name_and_uuid(nvml, slice, &id) != ERG_OK)
            continue;
        if (*count < capacity)
            partitions[*count] = id;
        ++*count;
    }
    return ERG_OK;
}

/* Either a UUID or a PCI address will do. */
static erg_status identify(const ergi_nvml *nvml, ergi_nvml_device device, ergi_hardware_id *id) {
    ergi_nvml_pci pci = {0};
    if (nvml->nvmlDeviceGetPciInfo_v3(device, &pci) == ERGI_NVML_SUCCESS &&
        !ergi_pci_parse(pci.address, &id->pci))
        id->pci = (ergi_pci_address){true, pci.domain, (uint8_t)pci.bus, (uint8_t)pci.device, 0};
    erg_status status = read_name_and_uuid(nvml, device, id);
    return id->pci.known ? ERG_OK : status;
}

static erg_status add_board(session *shared, unsigned index, ergi_hardware_id id,
                            ergi_sensor_list *sensors) {
    ergi_nvml *nvml = &shared->nvml;
    ergi_nvml_device device;
    ergi_nvml_result result = nvml->nvmlDeviceGetHandleByIndex_v2(index, &device);
    ERGI_TRY(ergi_nvml_check(nvml, result, "open a GPU"));
    ERGI_TRY(identify(nvml, device, &id));

    ergi_nvml_sensor *sensor = malloc(sizeof *sensor);
    if (!sensor || !ERGI_PUSH(sensors, &sensor->base)) {
        free(sensor);
        return ERGI_OUT_OF_MEMORY();
    }
    *sensor = (ergi_nvml_sensor){
        .base = {.ops = &sensor->ops, .name = "nvml", .id = id},
        .ops = {.read_state = ergi_nvml_read_state,
                .read_load = ergi_nvml_read_load,
                .list_processes = ergi_nvml_list_processes,
                .list_partitions = list_partitions,
                .destroy = destroy},
        .nvml = nvml,
        .device = device,
    };
    atomic_fetch_add(&shared->users, 1);
    ergi_nvml_probe_energy(sensor);
    return ERG_OK;
}

/* A board that fails hides no other: its failure is reported only when none is left. */
static erg_status add_boards(session *shared, ergi_sensor_list *sensors) {
    const ergi_nvml *nvml = &shared->nvml;
    unsigned count = 0;
    ERGI_TRY(ergi_nvml_check(nvml, nvml->nvmlDeviceGetCount_v2(&count), "count the GPUs"));

    ergi_hardware_id id = {
        .vendor = ERG_VENDOR_NVIDIA, .kind = ERG_DEVICE_GPU, .name = "NVIDIA GPU"};
    char version[ERGI_NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE] = "";
    if (ERGI_NVML_CALL(nvml, nvmlSystemGetDriverVersion, version, sizeof version) ==
        ERGI_NVML_SUCCESS)
        ERGI_COPY_STRING(id.driver_version, version);

    size_t before = sensors->count;
    erg_status status = ERG_OK;
    for (unsigned index = 0; index < count; index++) {
        status = add_board(shared, index, id, sensors);
        if (status == ERG_ERROR_OUT_OF_MEMORY)
            return status;
    }
    return sensors->count > before ? ERG_OK : status;
}

static erg_status discover(ergi_sensor_list *sensors) {
    session *shared = malloc(sizeof *shared);
    if (!shared)
        return ERGI_OUT_OF_MEMORY();
    erg_status status = ergi_nvml_open(&shared->nvml);
    if (status != ERG_OK) {
        free(shared);
        return status;
    }
    atomic_init(&shared->users, 1);
    status = add_boards(shared, sensors);
    release_session(shared);
    return status;
}

const ergi_sensor_backend ergi_nvml_backend = {
    .name = "nvml",
    .remedy = "install NVIDIA's driver; in a container, add `utility` to "
              "NVIDIA_DRIVER_CAPABILITIES",
    .discover = discover,
};
