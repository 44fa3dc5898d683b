#include "render/energy.h"

#include "common/json.h"
#include "render/terminal.h"

#include <math.h>
#include <string.h>

/* What a published study found against an external meter. */
#define NVIDIA_CALIBRATION_ERROR 0.05

short_text spell_quantity(double value, const char *unit) {
    short_text phrase;
    erg_quantity_describe(value, unit, phrase.text, sizeof phrase.text);
    return phrase;
}

short_text spell_quantity_at(const json_t *object, const char *key, const char *unit) {
    return spell_quantity(json_get_number(object, key), unit);
}

const char *spell_modelled_mark(const json_t *energy) {
    const char *method = json_get_string(energy, "method");
    return strcmp(method, erg_method_name(ERG_METHOD_MODELLED)) == 0 ? " (modelled)" : "";
}

short_text spell_joules(const json_t *energy) {
    short_text phrase;
    bool has_error = !isnan(json_get_number(energy, "joules_error"));
    snprintf(phrase.text, sizeof phrase.text, "%.32s%s%.32s%s",
             spell_quantity_at(energy, "joules", "J").text, has_error ? " ± " : "",
             has_error ? spell_quantity_at(energy, "joules_error", "J").text : "",
             spell_modelled_mark(energy));
    return phrase;
}

short_text spell_watts(const json_t *energy) {
    short_text phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.20s mean, %.20s peak, %.20s idle%s",
             spell_quantity_at(energy, "mean_watts", "W").text,
             spell_quantity_at(energy, "peak_watts", "W").text,
             spell_quantity_at(energy, "idle_watts", "W").text, spell_modelled_mark(energy));
    return phrase;
}

void render_method(FILE *stream, const json_t *energy, const char *sensor) {
    terminal_print(stream, STYLE_PLAIN, "%s", json_get_string(energy, "method"));
    if (*sensor)
        terminal_print(stream, STYLE_PLAIN, " (%s)", sensor);
    double calibration = json_get_number(energy, "sensor_calibration_error");
    if (!isnan(calibration))
        terminal_print(stream, STYLE_DIM,
                       "; the sensor's own calibration, about %.0f%%, is not in the ±",
                       100 * calibration);
    fputc('\n', stream);
}

erg_energy unknown_energy(double seconds) {
    erg_energy energy = ERG_INIT(erg_energy);
    energy.joules = energy.joules_error = energy.dynamic_joules = NAN;
    energy.mean_watts = energy.peak_watts = energy.idle_watts = NAN;
    energy.power_limit_watts = energy.integrated_joules = NAN;
    energy.seconds = seconds;
    return energy;
}

void json_set_method(json_t *object, erg_method method) {
    json_set_string(object, "method", method == ERG_METHOD_NONE ? NULL : erg_method_name(method));
}

void json_set_energy(json_t *object, const erg_energy *energy) {
    json_set_number(object, "joules", energy->joules);
    json_set_number(object, "joules_error", energy->joules_error);
    json_set_number(object, "dynamic_joules", energy->dynamic_joules);
    json_set_number(object, "seconds", energy->seconds);
    json_set_number(object, "mean_watts", energy->mean_watts);
    json_set_number(object, "peak_watts", energy->peak_watts);
    json_set_number(object, "idle_watts", energy->idle_watts);
    json_set_method(object, energy->method);
    json_set_number(object, "coverage", energy->coverage);
    json_set_count(object, "sample_count", energy->sample_count);
}

void json_set_identity(json_t *object, const erg_device_identity *identity) {
    json_set_string(object, "name", identity->name);
    json_set_string(object, "unique_id", identity->unique_id);
    json_set_string(object, "pci", identity->pci);
    json_set_string(object, "sensor", identity->sensor);
    json_set_string(object, "driver_version", identity->driver_version);
}

void json_set_calibration(json_t *object, const char *sensor) {
    json_set_number(object, "sensor_calibration_error",
                    strcmp(sensor, "nvml") == 0 ? NVIDIA_CALIBRATION_ERROR : NAN);
}

void json_warn_energy(json_t *object, const erg_energy *energy, uint32_t mask,
                      const char *subject) {
    for (uint32_t warning = 1; warning; warning <<= 1) {
        const char *code = energy->warnings & mask & warning ? erg_warning_name(warning) : NULL;
        if (!code)
            continue;
        char message[1024];
        erg_warning_describe(warning, energy, message, sizeof message);
        json_warn(object, code, "%s%s%s", subject ? subject : "", subject ? ": " : "", message);
    }
}

void json_sort_by_energy(json_t *rows) {
    json_sort_rows(rows, "joules", "seconds");
}
