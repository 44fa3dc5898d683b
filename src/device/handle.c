#include "device/handle.h"

#include "base/error.h"
#include "base/fork.h"
#include "device/registry.h"

erg_status ergi_device_check(const erg_device *device) {
    if (!device)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "`device` is NULL");
    return ergi_check_generation(device->generation);
}

erg_device *erg_device_retain(erg_device *device) {
    if (device)
        atomic_fetch_add_explicit(&device->registry->references, 1, memory_order_relaxed);
    return device;
}

void erg_device_release(erg_device *device) {
    if (device && !ergi_is_inherited(device->generation))
        ergi_registry_release(device->registry);
}

erg_device *ergi_device_board(erg_device *device) {
    return device->board;
}

erg_device *erg_device_board(erg_device *device) {
    return device ? device->board : NULL;
}

ergi_attachment *ergi_device_attachment(erg_device *device) {
    return atomic_load_explicit(&device->attachment, memory_order_acquire);
}

ergi_attachment *ergi_device_attach(erg_device *device, ergi_attachment *attachment) {
    ergi_attachment *first = NULL;
    return atomic_compare_exchange_strong(&device->attachment, &first, attachment) ? attachment
                                                                                   : first;
}
