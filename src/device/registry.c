#include "device/registry.h"

#include "base/error.h"

#include <stdlib.h>

erg_status ergi_registry_create(ergi_registry **created) {
    ergi_registry *registry = calloc(1, sizeof *registry);
    if (!registry)
        return ERGI_OUT_OF_MEMORY();
    atomic_init(&registry->references, 1);
    pthread_mutex_init(&registry->starting, NULL);
    pthread_mutex_init(&registry->lock, NULL);
    *created = registry;
    return ERG_OK;
}

static void destroy(ergi_registry *registry) {
    /* Attachments go first, while every board and sensor that they may use is alive. */
    for (size_t i = registry->devices.count; i-- > 0;) {
        erg_device *device = registry->devices.items[i];
        ergi_attachment *attachment = atomic_exchange(&device->attachment, NULL);
        if (attachment && !attachment->destroy(attachment))
            device->board->sensor = NULL;
    }
    for (size_t i = 0; i < registry->devices.count; i++) {
        erg_device *device = registry->devices.items[i];
        if (device->sensor)
            device->sensor->ops->destroy(device->sensor);
        free(device);
    }
    for (size_t slot = 0; slot < ERGI_MAX_FRAMEWORKS; slot++)
        free(registry->views[slot].items);
    free(registry->devices.items);
    pthread_mutex_destroy(&registry->starting);
    pthread_mutex_destroy(&registry->lock);
    free(registry);
}

void ergi_registry_release(ergi_registry *registry) {
    if (registry && atomic_fetch_sub(&registry->references, 1) == 1)
        destroy(registry);
}

int ergi_framework_slot(erg_framework framework) {
    for (int slot = 0; ergi_compute_backends[slot]; slot++)
        if (ergi_compute_backends[slot]->framework == framework)
            return slot;
    return -1;
}

const ergi_compute_device *ergi_preferred_view(const erg_device *device) {
    for (size_t slot = 0; slot < ERGI_MAX_FRAMEWORKS; slot++)
        if (device->views[slot])
            return device->views[slot];
    return NULL;
}

/* CUDA and Level Zero obey the variables themselves, and have the last word: the program may have
 * changed one between our reading it and their start. */
bool ergi_is_visible(const erg_device *device) {
    const ergi_compute_device *view = ergi_preferred_view(device);
    return !(device->hidden_by || device->board->hidden_by) ||
           (view && view->backend->framework != ERG_FRAMEWORK_OPENCL);
}
