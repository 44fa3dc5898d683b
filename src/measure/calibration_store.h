/* Calibrations in the user's cache: one file for each device and driver. */
#ifndef ERGI_MEASURE_CALIBRATION_STORE_H
#define ERGI_MEASURE_CALIBRATION_STORE_H

#include <gpuerg/calibration.h>

/* Every figure is unknown without a usable one. */
erg_calibration ergi_calibration_of(erg_device *device);

/* Fails if a new calibration would destroy something that it cannot stand in for. */
erg_status ergi_calibration_check_replaceable(erg_device *device);

erg_status ergi_calibration_store(erg_device *device, const erg_calibration *calibration);

/* NaN if unknown, or if the device has no readable sensor. */
double ergi_power_limit(erg_device *device);

#endif
