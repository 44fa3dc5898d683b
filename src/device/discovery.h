/* When each back end starts: sensors at once, compute drivers when something needs them.
 * A back end's failure goes into its outcome. */
#ifndef ERGI_DEVICE_DISCOVERY_H
#define ERGI_DEVICE_DISCOVERY_H

#include "device/registry.h"

erg_status ergi_discover_sensors(ergi_registry *registry);
void ergi_start_framework(ergi_registry *registry, size_t slot);

#endif
