/* Energies and quantities, in text and in JSON. */
#ifndef RENDER_ENERGY_H
#define RENDER_ENERGY_H

#include "store/row.h"

#include <gpuerg/tuner.h>

#include <jansson.h>

#define CSV_ENERGY_COLUMNS                                                                         \
    "joules", "joules_error", "dynamic_joules", "seconds", "mean_watts", "peak_watts",             \
        "idle_watts", "method"

/* "(modelled)" after a space if the energy is, else "". */
const char *modelled_mark(const erg_energy *energy);

/* "5.02 J ± 140 mJ", and that mark. */
short_text spell_energy(const erg_energy *energy);
short_text spell_measured(const erg_tune_figures *figures, erg_method method);

/* "1.23 J ± 14 mJ per token"; "" unless the row did a known amount of work. In the arena. */
const char *spell_per_unit(const energy_row *row);

/* "492 W mean, 505 W peak, 122 W idle", likewise. */
short_text spell_power(const erg_energy *energy);

/* These two are "" for what is unknown. */
const char *spell_method(const erg_energy *energy);
short_text spell_percent(double part, int decimals);

/* In the arena. */
const char *spell_sizes(count_list sizes, const char *separator);

/* "counter (nvml); the sensor's own calibration, about 5%, is not in the ±" */
void render_method_of(FILE *stream, const energy_row *row, const char *sensor);

void json_set_method(json_t *object, erg_method method);
void json_set_energy(json_t *object, const erg_energy *energy);
void json_set_identity(json_t *object, const erg_device_identity *identity);

/* Describes those of the energy's warnings that are in `mask`. `subject` may be NULL. */
void json_warn_energy(json_t *object, const erg_energy *energy, uint32_t mask, const char *subject);

#endif
