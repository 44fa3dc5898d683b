/* Turns what a back end found into devices. The caller holds both locks. */
#ifndef ERGI_DEVICE_ADOPT_H
#define ERGI_DEVICE_ADOPT_H

#include "device/registry.h"

/* The sensors are consumed, also on failure. */
erg_status ergi_adopt_sensors(ergi_registry *registry, const ergi_sensor_backend *backend,
                              ergi_sensor_list *sensors, bool is_early);
erg_status ergi_adopt_slices(ergi_registry *registry);
erg_status ergi_adopt_views(ergi_registry *registry, size_t slot);

#endif
