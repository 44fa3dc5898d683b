/* Building energy results. */
#ifndef ERGI_MODEL_ENERGY_H
#define ERGI_MODEL_ENERGY_H

#include <gpuerg/power.h>

/* Every figure unknown, but for the duration. */
erg_energy ergi_unknown_energy(double seconds, uint32_t warnings);

/* Time x the profile's active power, with an error that reaches its idle and peak power. */
erg_energy ergi_modelled_energy(double seconds, const erg_power_profile *profile);

/* From a power limit; with NaN, from a typical one for the kind of device. */
erg_power_profile ergi_estimated_profile(erg_device_kind kind, double power_limit_watts);

#endif
