/* Which devices each scope holds, and in what order. */
#ifndef ERGI_DEVICE_SCOPE_H
#define ERGI_DEVICE_SCOPE_H

#include "device/registry.h"

/* Starts what the scope needs, and works out which devices are visible. */
erg_status ergi_prepare_scope(ergi_registry *registry, erg_device_scope scope);

/* The visible devices in the order of their indices, not retained; free the items. */
erg_status ergi_list_visible(ergi_registry *registry, ergi_device_list *list);

/* The first visible device that `accepts`, which runs under the lock, retained; or NULL. */
typedef bool ergi_device_filter(const erg_device *device, const void *argument);
erg_device *ergi_first_device(ergi_registry *registry, ergi_device_filter *accepts,
                              const void *argument);

#endif
