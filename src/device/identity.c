#include "device/identity.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/sized.h"
#include "device/handle.h"

#include <ctype.h>
#include <string.h>

/* NVIDIA's are written as nvidia-smi and CUDA_VISIBLE_DEVICES have them. */
static void format_uuid(const erg_device *device, char out[ERG_ID_SIZE]) {
    ergi_text text = ergi_text_start(out, ERG_ID_SIZE);
    if (!ergi_has_uuid(&device->id))
        return;
    if (device->id.vendor == ERG_VENDOR_NVIDIA && device->id.kind == ERG_DEVICE_GPU)
        ergi_text_add(&text, device->sighting.is_partition ? "MIG-" : "GPU-");
    for (int i = 0; i < ERGI_UUID_BYTES; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        ergi_text_add(&text, "%s%02x", starts_group ? "-" : "", device->id.uuid[i]);
    }
}

void ergi_format_pci(const ergi_pci_address *pci, char out[ERG_ID_SIZE]) {
    out[0] = '\0';
    if (pci->known)
        snprintf(out, ERG_ID_SIZE, "%04x:%02x:%02x.%x", (unsigned)pci->domain, pci->bus,
                 pci->device, pci->function);
}

static bool is_id_free(const ergi_registry *registry, const erg_device *device) {
    for (size_t i = 0; i < registry->devices.count; i++) {
        const erg_device *other = registry->devices.items[i];
        if (other != device && strcmp(other->unique_id, device->unique_id) == 0)
            return false;
    }
    return device->unique_id[0] != '\0';
}

static void assign_numbered_id(const ergi_registry *registry, erg_device *device,
                               const char *stem) {
    unsigned number = 0;
    do
        snprintf(device->unique_id, sizeof device->unique_id, "%.48s%u", stem, number++);
    while (!is_id_free(registry, device));
}

void ergi_assign_unique_id(const ergi_registry *registry, erg_device *device) {
    format_uuid(device, device->unique_id);
    if (is_id_free(registry, device))
        return;
    memset(device->id.uuid, 0, sizeof device->id.uuid);

    bool is_cpu = device->id.kind == ERG_DEVICE_CPU;
    if (is_cpu && !device->sighting.is_sensor)
        ERGI_COPY_STRING(device->unique_id, "cpu");
    else
        ergi_format_pci(&device->id.pci, device->unique_id);
    if (!device->sighting.is_partition && is_id_free(registry, device))
        return;

    char stem[ERG_ID_SIZE];
    if (device->unique_id[0])
        snprintf(stem, sizeof stem, "%.47s/", device->unique_id);
    else
        snprintf(stem, sizeof stem, "%s-", is_cpu ? "cpu" : erg_vendor_name(device->id.vendor));
    for (char *c = stem; *c; c++)
        *c = (char)(isupper((unsigned char)*c) ? *c | 0x20 : *c);
    assign_numbered_id(registry, device, stem);
}

/* A sensor in sysfs often knows only a model number. */
static const char *name_of(const erg_device *device) {
    const ergi_compute_device *view = ergi_preferred_view(device);
    return view && view->id.name[0] ? view->id.name : device->id.name;
}

void ergi_add_description(ergi_text *text, const erg_device *device) {
    char pci[ERG_ID_SIZE];
    ergi_format_pci(&device->id.pci, pci);
    ergi_text_add(text, "%s (%s", name_of(device), device->unique_id);
    if (pci[0] && !strstr(device->unique_id, pci))
        ergi_text_add(text, ", %s", pci);
    ergi_text_add(text, ")");
}

size_t erg_device_describe(erg_device *device, char *text, size_t capacity) {
    ergi_text description = ergi_text_start(text, capacity);
    if (ergi_device_check(device) != ERG_OK) {
        ergi_text_add(&description, "%s", device ? device->unique_id : "no device");
        return description.length;
    }
    pthread_mutex_lock(&device->registry->lock);
    ergi_add_description(&description, device);
    pthread_mutex_unlock(&device->registry->lock);
    return description.length;
}

erg_status erg_device_get_identity(erg_device *device, erg_device_identity *identity) {
    ERGI_TRY(ergi_device_check(device));
    erg_device_identity ours = {.vendor = device->id.vendor, .kind = device->id.kind};
    pthread_mutex_lock(&device->registry->lock);
    ERGI_COPY_STRING(ours.name, name_of(device));
    format_uuid(device, ours.uuid);
    pthread_mutex_unlock(&device->registry->lock);
    ERGI_COPY_STRING(ours.unique_id, device->unique_id);
    ERGI_COPY_STRING(ours.driver_version, device->id.driver_version);
    ergi_format_pci(&device->id.pci, ours.pci);
    if (device->board != device)
        ERGI_COPY_STRING(ours.board_id, device->board->unique_id);

    const ergi_sensor *sensor = device->board->sensor;
    if (sensor && sensor->capability > 0)
        snprintf(ours.architecture, sizeof ours.architecture, "sm_%d", sensor->capability);
    if (ergi_sensor_is_readable(sensor)) {
        ERGI_COPY_STRING(ours.sensor, sensor->name);
        ours.has_counter = sensor->model.has_counter;
        ours.includes_cpu = sensor->model.warnings & ERG_WARNING_INCLUDES_CPU;
        ours.shares_sensor =
            device->board != device || (sensor->model.warnings & ERG_WARNING_SHARED_SENSOR);
    }
    return ERGI_SIZED_WRITE(identity, &ours);
}

static const char *id_of(const erg_device *device) {
    return device ? device->unique_id : "";
}

int erg_device_compare(const erg_device *a, const erg_device *b) {
    return strcmp(id_of(a), id_of(b));
}

uint64_t erg_device_hash(const erg_device *device) {
    return ergi_hash(ERGI_HASH_START, id_of(device), strlen(id_of(device)));
}

const char *erg_vendor_name(erg_vendor vendor) {
    switch (vendor) {
    case ERG_VENDOR_NVIDIA: return "NVIDIA";
    case ERG_VENDOR_AMD: return "AMD";
    case ERG_VENDOR_INTEL: return "Intel";
    default: return "other";
    }
}

const char *erg_device_kind_name(erg_device_kind kind) {
    switch (kind) {
    case ERG_DEVICE_GPU: return "gpu";
    case ERG_DEVICE_CPU: return "cpu";
    default: return "other";
    }
}

const char *erg_framework_name(erg_framework framework) {
    switch (framework) {
    case ERG_FRAMEWORK_CUDA: return "cuda";
    case ERG_FRAMEWORK_LEVEL_ZERO: return "level_zero";
    case ERG_FRAMEWORK_OPENCL: return "opencl";
    default: return "none";
    }
}
