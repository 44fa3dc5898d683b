#include "render/calibration.h"

#include "common/json.h"
#include "common/text.h"
#include "render/energy.h"
#include "render/record.h"
#include "render/table.h"
#include "render/terminal.h"

#include <math.h>
#include <time.h>

#define SET_FIGURE(entry, calibration, name) json_set_number(entry, #name, (calibration)->name)

static void set_figures(json_t *entry, const erg_calibration *calibration) {
    SET_FIGURE(entry, calibration, unix_seconds);
    SET_FIGURE(entry, calibration, power_limit_watts);
    SET_FIGURE(entry, calibration, idle_watts);
    SET_FIGURE(entry, calibration, active_watts);
    SET_FIGURE(entry, calibration, peak_watts);
    SET_FIGURE(entry, calibration, flops_per_second);
    SET_FIGURE(entry, calibration, flops_per_joule);
    SET_FIGURE(entry, calibration, flops_per_joule_error);
    SET_FIGURE(entry, calibration, bytes_per_second);
    SET_FIGURE(entry, calibration, bytes_per_joule);
    SET_FIGURE(entry, calibration, bytes_per_joule_error);
    SET_FIGURE(entry, calibration, counter_period_seconds);
    SET_FIGURE(entry, calibration, counter_period_seconds_error);
    SET_FIGURE(entry, calibration, counter_lag_seconds);
    SET_FIGURE(entry, calibration, counter_lag_seconds_error);
    SET_FIGURE(entry, calibration, power_lag_seconds);
    SET_FIGURE(entry, calibration, power_lag_seconds_error);
}

static json_t *json_of_costs(const erg_count_costs *costs) {
    static const char *const keys[ERG_COUNTERS] = {
        NULL,         "tensor_cycles",   "instructions",      "l1_wavefronts",
        "l2_sectors", "dram_read_bytes", "dram_written_bytes"};
    json_t *object = json_object();
    for (int i = ERG_COUNTER_CYCLES + 1; i < ERG_COUNTERS; i++)
        json_set_number(object, keys[i], costs->joules[i]);
    return object;
}

/* A measurement's usual remedies, such as more time, do not all apply to a calibration. */
void calibration_warn(warning_list *list, const calibrated_device *device) {
    uint32_t warnings = device->calibration.warnings;
    const char *name = device->identity.name;
    if (warnings & ERG_WARNING_NO_SENSOR)
        warnings_add(list, "no_sensor",
                     "%s: it had no readable sensor, so only its throughput was measured", name);
    if (warnings & ERG_WARNING_IMPRECISE)
        warnings_add(list, "imprecise", "%s: its power or speed was not steady to 1%%", name);
    erg_energy energy = unknown_energy(0);
    energy.warnings = warnings;
    warnings_add_energy(list, &energy, ~(uint32_t)(ERG_WARNING_NO_SENSOR | ERG_WARNING_IMPRECISE),
                        name);
}

static void add_device(json_t *devices, const calibrated_device *device) {
    json_t *entry = json_append_object(devices);
    json_set_identity(entry, &device->identity);
    set_figures(entry, &device->calibration);
    json_object_set_new(entry, "joules_per_count",
                        device->costs ? json_of_costs(device->costs) : json_null());
    json_set_number(entry, "sensor_calibration_error",
                    sensor_calibration_error(device->identity.sensor));
    json_set_string(entry, "file", device->path);
    warning_list warnings = {0};
    calibration_warn(&warnings, device);
    json_object_set_new(entry, "warnings", json_of_warnings(warnings));
}

static void add_rank(json_t *ranking, const ranked_device *device, erg_bound bound) {
    const erg_efficiency *efficiency = &device->efficiency;
    json_t *place = json_append_object(ranking);
    bool is_compute = bound == ERG_BOUND_COMPUTE;
    json_set_identity(place, &device->identity);
    json_set_string(place, "basis", erg_efficiency_basis_name(efficiency->basis));
    json_set_number(place, is_compute ? "flops_per_joule" : "bytes_per_joule",
                    efficiency->work_per_joule);
    json_set_number(place, is_compute ? "flops_per_joule_error" : "bytes_per_joule_error",
                    efficiency->work_per_joule_error);
    json_set_number(place, is_compute ? "flops_per_second" : "bytes_per_second",
                    efficiency->work_per_second);
}

const char *bound_name(erg_bound bound) {
    return bound == ERG_BOUND_MEMORY ? "memory" : "compute";
}

static void set_report(json_t *root, const void *report) {
    const calibration_report *self = report;
    json_t *devices = json_set_array(root, "devices");
    for (size_t i = 0; i < self->device_count; i++)
        add_device(devices, &self->devices[i]);
    json_t *rankings = json_set_object(root, "ranking");
    for (erg_bound bound = ERG_BOUND_COMPUTE; bound <= ERG_BOUND_MEMORY; bound++) {
        json_t *ranking = json_set_array(rankings, bound_name(bound));
        for (size_t i = 0; i < self->rankings[bound].count; i++)
            add_rank(ranking, &self->rankings[bound].places[i], bound);
    }
}

#define WITH_ERROR(figures, name, unit)                                                            \
    spell_with_error((figures)->name, (figures)->name##_error, unit).text

static void print_device(FILE *stream, const calibrated_device *device) {
    const erg_calibration *found = &device->calibration;
    terminal_print(stream, STYLE_BOLD, "%s", device->identity.name);
    terminal_print(stream, STYLE_PLAIN, " (%s)\n", device->identity.unique_id);
    fprintf(stream, "  Power:        %s idle, %s active, %s peak\n",
            spell_quantity(found->idle_watts, "W").text,
            spell_quantity(found->active_watts, "W").text,
            spell_quantity(found->peak_watts, "W").text);
    fprintf(stream, "  Arithmetic:   %s, at %s\n", WITH_ERROR(found, flops_per_joule, "FLOP/J"),
            spell_quantity(found->flops_per_second, "FLOP/s").text);
    fprintf(stream, "  Memory:       %s, at %s\n", WITH_ERROR(found, bytes_per_joule, "B/J"),
            spell_quantity(found->bytes_per_second, "B/s").text);
    if (!(found->warnings & ERG_WARNING_NO_SENSOR)) {
        fprintf(stream, "  Counter:      period %s, lag %s\n",
                found->counter_period_seconds == 0 ? "too short to see"
                                                   : WITH_ERROR(found, counter_period_seconds, "s"),
                WITH_ERROR(found, counter_lag_seconds, "s"));
        fprintf(stream, "  Samples:      lag %s\n", WITH_ERROR(found, power_lag_seconds, "s"));
    }
    if (device->costs)
        fputs("  Profiles:     use hardware counters, whose costs have been learnt\n", stream);
    char when[64] = "unknown";
    struct tm local;
    if (isfinite(found->unix_seconds) &&
        localtime_r(&(time_t){(time_t)found->unix_seconds}, &local))
        strftime(when, sizeof when, "%Y-%m-%d %H:%M", &local);
    fprintf(stream, "  Measured:     %s\n", when);
    terminal_print(stream, STYLE_PLAIN, "  File:         %s\n\n",
                   *device->path ? device->path : "not stored");
}

static const char *explain(erg_efficiency_basis basis) {
    return basis == ERG_EFFICIENCY_ESTIMATED ? "estimated: throughput / power limit"
           : basis == ERG_EFFICIENCY_GUESSED ? "guessed: throughput / a typical power"
                                             : erg_efficiency_basis_name(basis);
}

static void print_ranking(FILE *stream, const calibration_report *self, erg_bound bound,
                          const char *unit) {
    static const text_column columns[] = {{NULL, ALIGN_RIGHT},
                                          {NULL, ALIGN_LEFT},
                                          {NULL, ALIGN_LEFT},
                                          {NULL, ALIGN_LEFT},
                                          {NULL, ALIGN_LEFT}};
    if (self->rankings[bound].count == 0)
        return;
    terminal_print(stream, STYLE_BOLD, "Most efficient for %s-bound work\n", bound_name(bound));
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (size_t i = 0; i < self->rankings[bound].count; i++) {
        const ranked_device *place = &self->rankings[bound].places[i];
        double work = place->efficiency.work_per_joule;
        text_table_add(&table, "%zu.", i + 1);
        text_table_add(&table, "%s", place->identity.name);
        text_table_add(&table, "%.12s", place->identity.unique_id);
        text_table_add(&table, "%s", isfinite(work) ? spell_quantity(work, unit).text : "-");
        text_table_add(&table, "%s", explain(place->efficiency.basis));
    }
    text_table_finish(&table, stream);
}

static void print_text(FILE *stream, const void *report) {
    const calibration_report *self = report;
    for (size_t i = 0; i < self->device_count; i++)
        print_device(stream, &self->devices[i]);
    print_ranking(stream, self, ERG_BOUND_COMPUTE, "FLOP/J");
    print_ranking(stream, self, ERG_BOUND_MEMORY, "B/J");
}

bool render_calibration(FILE *stream, output_format format, const void *report) {
    /* clang-format off */
    static const char *const columns[] = {
        "name", "unique_id", "pci", "idle_watts", "active_watts", "peak_watts", "flops_per_second",
        "flops_per_joule", "flops_per_joule_error", "bytes_per_second", "bytes_per_joule",
        "bytes_per_joule_error", "counter_period_seconds", "counter_period_seconds_error",
        "counter_lag_seconds", "counter_lag_seconds_error", "power_lag_seconds",
        "power_lag_seconds_error", "warnings", NULL};
    /* clang-format on */
    const result_views views = {print_text, set_report, "devices", .columns = columns};
    return render_views(stream, format, &views, report,
                        ((const calibration_report *)report)->warnings);
}
