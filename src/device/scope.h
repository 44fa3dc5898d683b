/* Which devices each scope holds, and in what order. */
#ifndef ERGI_DEVICE_SCOPE_H
#define ERGI_DEVICE_SCOPE_H

#include "device/registry.h"

/* Starts what the scope needs, and works out which devices are visible. */
erg_status ergi_prepare_scope(ergi_registry *registry, erg_device_scope scope);

/* The devices of a scope, in the order of their indices, not retained; free the items. */
erg_status ergi_list_visible(ergi_registry *registry, erg_device_scope scope,
                             ergi_device_list *list);

/* The first visible device that `accepts`, which runs under the lock, retained; or NULL. */
typedef bool ergi_device_filter(const erg_device *device, const void *argument);
erg_device *ergi_first_device(ergi_registry *registry, ergi_device_filter *accepts,
                              const void *argument);

/* A filter, whose argument points to an erg_device_scope. */
bool ergi_is_in_scope(const erg_device *device, const void *scope);

/* Whether it is an integrated GPU, and a discrete one is visible. The caller holds a lock. */
bool ergi_yields_to_discrete_gpu(const erg_device *device);

/* Of a total, for that reason or as hidden. The caller holds the registry's lock. */
bool ergi_is_left_out(const erg_device *device);

#endif
