/* One sensor for all of a machine's processor packages. */
#ifndef ERGI_DEVICE_PACKAGE_SUM_H
#define ERGI_DEVICE_PACKAGE_SUM_H

#include "sensor/sensor.h"

/* Opens the back end's sensors again, since the packages' own devices may be measured at the same
 * time. The sum is unreadable unless all `expected` packages are readable. */
erg_status ergi_package_sum_create(const ergi_sensor_backend *backend, size_t expected,
                                   ergi_sensor **sensor);

#endif
