#include "base/error.h"
#include "compute/cuda/cuda.h"

#include <math.h>
#include <string.h>

int ergi_cuda_attribute(int device, unsigned attribute) {
    int value;
    bool known = ergi_cuda.cuDeviceGetAttribute(&value, attribute, device) == ERGI_CUDA_SUCCESS;
    return known ? value : -1;
}

static bool read_uuid(ergi_cu_result (*query)(struct CUuuid_st *, int), int device,
                      uint8_t uuid[ERGI_UUID_BYTES]) {
    return query && query((struct CUuuid_st *)uuid, device) == ERGI_CUDA_SUCCESS;
}

static erg_status identify(int device, ergi_compute_device *view) {
    ergi_hardware_id *id = &view->id;
    id->vendor = ERG_VENDOR_NVIDIA;
    id->kind = ERG_DEVICE_GPU;
    ERGI_TRY(ergi_cuda_check(ergi_cuda.cuDeviceGetName(id->name, sizeof id->name - 1, device),
                             "read a CUDA device's name"));

    /* In a MIG slice the older call names the board, and the newer one the slice. */
    uint8_t board[ERGI_UUID_BYTES] = {0};
    bool has_board = read_uuid(ergi_cuda.cuDeviceGetUuid, device, board);
    if (!read_uuid(ergi_cuda.cuDeviceGetUuid_v2, device, id->uuid))
        memcpy(id->uuid, board, sizeof board);
    view->is_partition =
        (has_board && memcmp(board, id->uuid, sizeof board) != 0) || strstr(id->name, " MIG ");

    char pci[ERG_ID_SIZE] = "";
    if (ergi_cuda.cuDeviceGetPCIBusId(pci, sizeof pci - 1, device) == ERGI_CUDA_SUCCESS)
        ergi_pci_parse(pci, &id->pci);
    int version;
    if (ergi_cuda.cuDriverGetVersion(&version) == ERGI_CUDA_SUCCESS)
        snprintf(id->driver_version, sizeof id->driver_version, "CUDA %d.%d", version / 1000,
                 version % 1000 / 10);
    return ERG_OK;
}

static void read_abilities(int device, ergi_compute_device *view) {
    size_t memory;
    bool has_memory = ergi_cuda.cuDeviceTotalMem_v2(&memory, device) == ERGI_CUDA_SUCCESS;
    int major = ergi_cuda_attribute(device, ERGI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    int minor = ergi_cuda_attribute(device, ERGI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    view->info = (erg_device_info){
        .size = sizeof view->info,
        .framework = ERG_FRAMEWORK_CUDA,
        .memory_total_bytes = has_memory ? (int64_t)memory : -1,
        .memory_free_bytes = -1, /* asking would take a context */
        .compute_units = ergi_cuda_attribute(device, ERGI_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .max_work_group_size =
            ergi_cuda_attribute(device, ERGI_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .capability_major = major,
        .capability_minor = minor,
        .fp64 = 1,
    };
    if (major >= 0 && minor >= 0)
        snprintf(view->info.compute_capability, ERG_ID_SIZE, "%d.%d", major, minor);
    int kilohertz = ergi_cuda_attribute(device, ERGI_CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
    view->max_clock_hertz = kilohertz > 0 ? kilohertz * 1e3 : NAN;
    int memory_kilohertz = ergi_cuda_attribute(device, ERGI_CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
    int bits = ergi_cuda_attribute(device, ERGI_CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
    /* Two transfers a clock. */
    if (memory_kilohertz > 0 && bits > 0)
        view->peak_bytes_per_second = 2e3 * memory_kilohertz * bits / 8;
}

static erg_status discover(ergi_compute_device_list *devices) {
    ERGI_TRY(ergi_cuda_load());
    ERGI_TRY(ergi_cuda_check(ergi_cuda.cuInit(0), "start the CUDA driver"));
    int count;
    ERGI_TRY(ergi_cuda_check(ergi_cuda.cuDeviceGetCount(&count), "count the CUDA devices"));
    for (int i = 0; i < count; i++) {
        int device;
        ERGI_TRY(ergi_cuda_check(ergi_cuda.cuDeviceGet(&device, i), "open a CUDA device"));
        ergi_compute_device view = {.backend = &ergi_cuda_backend,
                                    .native_device = (void *)(intptr_t)device};
        ERGI_TRY(identify(device, &view));
        read_abilities(device, &view);
        if (!ERGI_PUSH(devices, view))
            return ERGI_OUT_OF_MEMORY();
    }
    return ERG_OK;
}

const ergi_compute_backend ergi_cuda_backend = {
    .framework = ERG_FRAMEWORK_CUDA,
    .remedy = "for an NVIDIA GPU, install NVIDIA's driver (CUDA 11 or later)",
    .discover = discover,
    .ops = &ergi_cuda_ops,
};
