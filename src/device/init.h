/* The process's current registry, between erg_init() and erg_shutdown(). */
#ifndef ERGI_DEVICE_INIT_H
#define ERGI_DEVICE_INIT_H

#include "device/registry.h"

/* Retained, with its sensors discovered. */
erg_status ergi_registry_acquire(ergi_registry **registry);

#endif
