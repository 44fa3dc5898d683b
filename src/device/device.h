/* What the layers above need from a device. */
#ifndef ERGI_DEVICE_DEVICE_H
#define ERGI_DEVICE_DEVICE_H

#include "compute/backend.h"
#include "device/handle.h"
#include "sensor/sensor.h"

/* The device's view through one framework, valid while the device lives. Starts only that
 * framework's driver. A failure says why the device cannot use it. */
erg_status ergi_device_compute(erg_device *device, erg_framework framework,
                               const ergi_compute_device **view);

/* Whether a variable of this process hides it, or it is integrated and beside a discrete GPU. */
bool ergi_device_is_hidden(erg_device *device);

/* The board's readable sensor, valid while the device lives. ERG_ERROR_NO_SENSOR says why there is
 * none. */
erg_status ergi_device_sensor(erg_device *device, ergi_sensor **sensor);

/* The board's sensor, also if it cannot be read. NULL if it has none. */
ergi_sensor *ergi_device_any_sensor(erg_device *device);

#endif
