#include "fakes/cuda/fake.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

struct CUctx_st fake_devices[FAKE_MAX_DEVICES];
int fake_device_count;

static int capability(int gpu) {
    return (int)lround(10 * fake_board_number(gpu, "capability", 0));
}

static int slices(int gpu) {
    return (int)fake_board_number(gpu, "mig", 0);
}

static void write_pci(int gpu, char *text, size_t capacity, int domain_digits) {
    fake_pci pci = fake_board_pci(gpu);
    snprintf(text, capacity, "%0*X:%02X:%02X.%X", domain_digits, pci.domain, pci.bus, pci.device,
             pci.function);
}

static int compare_gpus(const void *left, const void *right) {
    int a = *(const int *)left, b = *(const int *)right;
    const char *order = getenv("CUDA_DEVICE_ORDER");
    if (capability(a) != capability(b) && !(order && strcmp(order, "PCI_BUS_ID") == 0))
        return capability(b) - capability(a);
    char first[32], second[32];
    write_pci(a, first, sizeof first, 8);
    write_pci(b, second, sizeof second, 8);
    return strcmp(first, second);
}

static bool has_name(int gpu, int slice, const char *entry, size_t length) {
    uint8_t uuid[16];
    fake_board_uuid(gpu, slice, uuid);
    char name[48];
    int used = sprintf(name, slice == FAKE_BOARD_WHOLE ? "GPU" : "MIG");
    for (int i = 0; i < 16; i++)
        used += sprintf(name + used, "%s%02x",
                        i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "", uuid[i]);
    return length > 4 && strncasecmp(name, entry, length) == 0;
}

/* False for an entry that names no device, or several. */
static bool resolve(const int *order, int count, const char *entry, size_t length, int *gpu,
                    int *slice) {
    char *end;
    long index = strtol(entry, &end, 10);
    *slice = FAKE_BOARD_WHOLE;
    if (end != entry) {
        *gpu = index >= 0 && index < count ? order[index] : -1;
        return *gpu >= 0;
    }
    int matches = 0;
    for (int g = 0; g < count; g++)
        for (int s = FAKE_BOARD_WHOLE; s < slices(g); s++)
            if (has_name(g, s, entry, length)) {
                *gpu = g;
                *slice = s;
                matches++;
            }
    return matches == 1;
}

static void show(int gpu, int slice) {
    ergi_cu_context device = &fake_devices[fake_device_count++];
    *device = (struct CUctx_st){.gpu = gpu,
                                .slice = slice == FAKE_BOARD_WHOLE && slices(gpu) ? 0 : slice,
                                .has_raised_idle = device->has_raised_idle,
                                .default_stream.context = device};
}

void fake_find_devices(void) {
    int order[FAKE_BOARD_MAX_GPUS], count = fake_board_count();
    for (int i = 0; i < count; i++)
        order[i] = i;
    qsort(order, (size_t)count, sizeof *order, compare_gpus);
    fake_device_count = 0;
    const char *entry = getenv("CUDA_VISIBLE_DEVICES");
    for (int i = 0; !entry && i < count; i++)
        show(order[i], FAKE_BOARD_WHOLE);
    /* An invalid entry ends the list, and a repeated GPU empties it. */
    while (entry && *entry) {
        size_t length = strcspn(entry, ",");
        int gpu = 0, slice;
        if (!resolve(order, count, entry, length, &gpu, &slice))
            return;
        for (int i = 0; i < fake_device_count; i++)
            if (fake_devices[i].gpu == gpu) {
                fake_device_count = slice == FAKE_BOARD_WHOLE ? 0 : fake_device_count;
                return;
            }
        show(gpu, slice);
        entry += length + (entry[length] == ',');
    }
}

#define ENTER_DEVICE(device)                                                                       \
    ENTER(NEEDS_INIT);                                                                             \
    EXPECT((device) >= 0 && (device) < fake_device_count, INVALID_DEVICE)

ergi_cu_result cuDeviceGetCount(int *count) {
    ENTER(NEEDS_INIT);
    *count = fake_device_count;
    return 0;
}

ergi_cu_result cuDeviceGet(int *device, int index) {
    ENTER_DEVICE(index);
    *device = index;
    return 0;
}

ergi_cu_result cuDeviceGetName(char *name, int capacity, int device) {
    ENTER_DEVICE(device);
    snprintf(name, (size_t)capacity, "%s%s", fake_board_text(fake_devices[device].gpu, "name", ""),
             fake_devices[device].slice == FAKE_BOARD_WHOLE ? "" : " MIG 1g.10gb");
    return 0;
}

ergi_cu_result fake_uuid(struct CUuuid_st *uuid, int device, bool of_slice) {
    EXPECT(device >= 0 && device < fake_device_count, INVALID_DEVICE);
    fake_board_uuid(fake_devices[device].gpu,
                    of_slice ? fake_devices[device].slice : FAKE_BOARD_WHOLE, (uint8_t *)uuid);
    return 0;
}

ergi_cu_result cuDeviceGetUuid(struct CUuuid_st *uuid, int device) {
    ENTER(NEEDS_INIT);
    return fake_uuid(uuid, device, false);
}

ergi_cu_result cuDeviceGetPCIBusId(char *text, int capacity, int device) {
    ENTER_DEVICE(device);
    write_pci(fake_devices[device].gpu, text, (size_t)capacity, 4);
    return 0;
}

ergi_cu_result cuDeviceTotalMem_v2(size_t *bytes, int device) {
    ENTER_DEVICE(device);
    *bytes = (size_t)fake_board_number(fake_devices[device].gpu, "memory", 0);
    return 0;
}

ergi_cu_result cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
    ENTER_DEVICE(device);
    int gpu = fake_devices[device].gpu;
    switch (attribute) {
    case ERGI_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = FAKE_MAX_THREADS; break;
    case ERGI_CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
        *value = (int)(1000 * fake_board_number(gpu, "sm_mhz", 1980));
        break;
    case ERGI_CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
        *value = (int)(1000 * fake_board_number(gpu, "memory_mhz", 2619));
        break;
    case ERGI_CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
        *value = (int)fake_board_number(gpu, "bus_bits", 5120);
        break;
    case ERGI_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        *value = (int)fake_board_number(gpu, "sms", 132);
        break;
    case ERGI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = capability(gpu) / 10; break;
    case ERGI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = capability(gpu) % 10; break;
    case ERGI_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        *value = FAKE_OPT_IN_SHARED_BYTES;
        break;
    default: return ERGI_CUDA_ERROR_INVALID_VALUE;
    }
    return 0;
}
