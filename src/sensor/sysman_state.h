/* Temperature, clocks, memory and power limit. What a driver or a user's rights withhold stays
 * unknown. */
#ifndef ERGI_SENSOR_SYSMAN_STATE_H
#define ERGI_SENSOR_SYSMAN_STATE_H

#include "sensor/drm_card.h"
#include "vendor/level_zero.h"

typedef struct {
    ergi_drm_card card; /* of its folders, only `device` is set */
    ergi_ze_device device;
    ergi_ze_handles domains; /* the power domains whose sum is the device's energy */
} ergi_sysman;

/* NaN where it is unknown. */
double ergi_sysman_power_limit(const ergi_sysman *sysman);
void ergi_sysman_state(const ergi_sysman *sysman, erg_device_state *state);
void ergi_sysman_load(const ergi_sysman *sysman, erg_device_state *state);

#endif
