#include "render/energy.h"

#include "analysis/rows.h"
#include "common/arena.h"
#include "common/json.h"
#include "render/record.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>

const char *modelled_mark(const erg_energy *energy) {
    return energy->method == ERG_METHOD_MODELLED ? " (modelled)" : "";
}

short_text spell_energy(const erg_energy *energy) {
    short_text phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.80s%s",
             spell_with_error(energy->joules, energy->joules_error, "J").text,
             modelled_mark(energy));
    return phrase;
}

short_text spell_measured(const erg_tune_figures *figures, erg_method method) {
    return spell_energy(&(erg_energy){
        .joules = figures->joules, .joules_error = figures->joules_error, .method = method});
}

short_text spell_power(const erg_energy *energy) {
    short_text phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.20s mean, %.20s peak, %.20s idle%s",
             spell_quantity(energy->mean_watts, "W").text,
             spell_quantity(energy->peak_watts, "W").text,
             spell_quantity(energy->idle_watts, "W").text, modelled_mark(energy));
    return phrase;
}

const char *spell_method(const erg_energy *energy) {
    return energy->method == ERG_METHOD_NONE ? "" : erg_method_name(energy->method);
}

short_text spell_percent(double part, int decimals) {
    short_text phrase = {""};
    if (isfinite(part))
        snprintf(phrase.text, sizeof phrase.text, "%.*f%%", decimals, 100 * part);
    return phrase;
}

const char *spell_sizes(count_list sizes, const char *separator) {
    text_buffer text;
    text_buffer_open(&text);
    for (size_t i = 0; i < sizes.count; i++)
        fprintf(text.stream, "%s%" PRId64, i ? separator : "", sizes.items[i]);
    return intern_own(text_buffer_close(&text));
}

void render_method_of(FILE *stream, const energy_row *row, const char *sensor) {
    terminal_print(stream, STYLE_PLAIN, "%s", spell_method(&row->energy));
    if (*sensor)
        terminal_print(stream, STYLE_PLAIN, " (%s)", sensor);
    if (!isnan(row->sensor_calibration_error))
        terminal_print(stream, STYLE_DIM,
                       "; the sensor's own calibration, about %.0f%%, is not in the ±",
                       100 * row->sensor_calibration_error);
    fputc('\n', stream);
}

void json_set_method(json_t *object, erg_method method) {
    json_set_string(object, "method", spell_method(&(erg_energy){.method = method}));
}

void json_set_energy(json_t *object, const erg_energy *energy) {
    json_set_record(object, &row_type, IN_ENERGY, &(energy_row){.energy = *energy});
}

void json_set_identity(json_t *object, const erg_device_identity *identity) {
    energy_row row = row_of(unknown_energy(NAN));
    row_describe_device(&row, identity);
    json_set_record(object, &row_type, IN_IDENTITY, &row);
}

/* Not through the arena, since `watch` goes on for days. */
void json_warn_energy(json_t *object, const erg_energy *energy, uint32_t mask,
                      const char *subject) {
    for (uint32_t warning = 1; warning; warning <<= 1) {
        const char *code = energy->warnings & mask & warning ? erg_warning_name(warning) : NULL;
        if (code)
            json_warn(object, code, "%s", warning_message(warning, energy, subject).text);
    }
}

const char *spell_per_unit(const energy_row *row) {
    if (isnan(row_work(row)))
        return "";
    erg_energy each = row->energy;
    energy_divide(&each, row_work(row));
    return intern_own(text_format("%s per %s", spell_energy(&each).text,
                                  intern_own(text_harmless(row->work_unit))));
}
