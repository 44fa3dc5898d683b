/* Energies and quantities, in results and in text. */
#ifndef RENDER_ENERGY_H
#define RENDER_ENERGY_H

#include <gpuerg/device.h>
#include <gpuerg/energy.h>

#include <jansson.h>

#define CSV_ENERGY_COLUMNS                                                                         \
    "joules", "joules_error", "dynamic_joules", "seconds", "mean_watts", "peak_watts",             \
        "idle_watts", "method"

/* Short text, returned by value so that it can be an argument: spell_quantity(watts, "W").text */
typedef struct {
    char text[96];
} short_text;

short_text spell_quantity(double value, const char *unit);

/* Of a number in a result. */
short_text spell_quantity_at(const json_t *object, const char *key, const char *unit);

/* "5.02 J ± 140 mJ", followed by "(modelled)" if it is. */
short_text spell_joules(const json_t *energy);

/* "492 W mean, 505 W peak, 122 W idle", likewise. */
short_text spell_watts(const json_t *energy);

/* "(modelled)" after a space if the energy is, else "". */
const char *spell_modelled_mark(const json_t *energy);

/* "counter (nvml); the sensor's own calibration, about 5%, is not in the ±" */
void render_method(FILE *stream, const json_t *energy, const char *sensor);

erg_energy unknown_energy(double seconds);

void json_set_method(json_t *object, erg_method method);
void json_set_energy(json_t *object, const erg_energy *energy);
void json_set_identity(json_t *object, const erg_device_identity *identity);

/* States the sensor's own calibration, where a study has measured it. */
void json_set_calibration(json_t *object, const char *sensor);

/* Describes those of the energy's warnings that are in `mask`. `subject` may be NULL. */
void json_warn_energy(json_t *object, const erg_energy *energy, uint32_t mask, const char *subject);

/* Largest first; where it is unknown, by time. */
void json_sort_by_energy(json_t *rows);

#endif
