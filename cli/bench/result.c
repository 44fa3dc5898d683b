#include "bench/result.h"

#include "common/json.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

void cli_set_dimensions(json_t *result, const char *key, const uint32_t dimensions[3]) {
    json_t *array = json_set_array(result, key);
    for (int i = 0; i < 3; i++)
        json_array_append_new(array, json_integer(dimensions[i] ? dimensions[i] : 1));
}

static void set_work(json_t *result, const cli_workload *workload, const erg_energy *per_launch) {
    double flops = workload->flops > 0 ? workload->flops : NAN;
    double bytes = workload->bytes > 0 ? workload->bytes : NAN;
    json_set_number(result, "flops", flops);
    json_set_number(result, "flops_per_second", flops / per_launch->seconds);
    json_set_number(result, "flops_per_joule", flops / per_launch->joules);
    json_set_number(result, "bytes", bytes);
    json_set_number(result, "bytes_per_second", bytes / per_launch->seconds);
    json_set_number(result, "bytes_per_joule", bytes / per_launch->joules);
}

json_t *cli_bench_result(const cli_workload *workload, const erg_energy *per_launch,
                         const erg_benchmark_stats *stats) {
    json_t *result = json_result_create();
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    erg_device_get_identity(workload->device, &identity);
    json_set_string(result, "kernel", erg_kernel_name(workload->kernel));
    json_set_identity(json_set_object(result, "device"), &identity);
    json_set_string(result, "framework",
                    erg_framework_name(erg_context_framework(workload->context)));
    cli_set_dimensions(result, "grid", workload->range.grid);
    cli_set_dimensions(result, "block", workload->range.block);
    json_set_energy(result, per_launch);
    json_set_calibration(result, per_launch->method == ERG_METHOD_MODELLED ? "" : identity.sensor);
    json_set_number(result, "seconds_error", stats->seconds_error);
    json_set_number(result, "min_seconds", stats->min_seconds);
    json_set_number(result, "max_seconds", stats->max_seconds);
    json_set_count(result, "launches", stats->launches);
    json_set_count(result, "batch_launches", stats->batch_launches);
    json_set_number(result, "warmup_seconds", stats->warmup_seconds);
    json_set_number(result, "measuring_seconds", stats->measuring_seconds);
    set_work(result, workload, per_launch);
    json_warn_energy(result, per_launch, UINT32_MAX, NULL);
    return result;
}

static void print_rate(FILE *stream, const json_t *result, const char *heading,
                       const char *per_joule_key, const char *per_second_key, const char *unit) {
    double per_joule = json_get_number(result, per_joule_key);
    if (!isnan(per_joule))
        fprintf(stream, "  %-20s%s/J%s, at %s/s\n", heading, spell_quantity(per_joule, unit).text,
                spell_modelled_mark(result), spell_quantity_at(result, per_second_key, unit).text);
}

static void print_heading(FILE *stream, const json_t *result) {
    char *grid = json_join(json_object_get(result, "grid"), ",");
    char *block = json_join(json_object_get(result, "block"), ",");
    terminal_print(stream, STYLE_BOLD, "%s", json_get_string(result, "kernel"));
    terminal_print(stream, STYLE_PLAIN, " on %s (%s), grid %s, block %s\n",
                   json_get_string(json_object_get(result, "device"), "name"),
                   json_get_string(result, "framework"), grid, block);
    free(grid);
    free(block);
}

static void print_text(FILE *stream, const json_t *result) {
    print_heading(stream, result);
    fputs("  Energy per launch:  ", stream);
    terminal_print(stream, STYLE_GREEN, "%s", spell_joules(result).text);
    if (!isnan(json_get_number(result, "dynamic_joules")))
        fprintf(stream, ", %s above idle", spell_quantity_at(result, "dynamic_joules", "J").text);
    fputs("\n  Time per launch:    ", stream);
    terminal_print(stream, STYLE_GREEN, "%s ± %s", spell_quantity_at(result, "seconds", "s").text,
                   spell_quantity_at(result, "seconds_error", "s").text);
    fprintf(stream, "\n  Range (min … max):  %s … %s, %" PRId64 " launches in %s\n",
            spell_quantity_at(result, "min_seconds", "s").text,
            spell_quantity_at(result, "max_seconds", "s").text, json_get_count(result, "launches"),
            spell_quantity_at(result, "measuring_seconds", "s").text);
    fprintf(stream, "  Power:              %s\n", spell_watts(result).text);
    print_rate(stream, result, "Arithmetic:", "flops_per_joule", "flops_per_second", "FLOP");
    print_rate(stream, result, "Memory:", "bytes_per_joule", "bytes_per_second", "B");
    fputs("  Method:             ", stream);
    render_method(stream, result, json_get_string(json_object_get(result, "device"), "sensor"));
}

static void print_csv(FILE *stream, const json_t *result) {
    static const char *const columns[] = {"kernel",           "name",
                                          "unique_id",        "pci",
                                          "framework",        CSV_ENERGY_COLUMNS,
                                          "launches",         "seconds_error",
                                          "min_seconds",      "max_seconds",
                                          "flops_per_second", "flops_per_joule",
                                          "bytes_per_second", "bytes_per_joule",
                                          "warnings",         NULL};
    json_t *row = json_deep_copy(result);
    json_object_update_missing(row, json_object_get(result, "device"));
    csv_table(stream, columns, row);
    json_decref(row);
}

const json_views cli_bench_views = {.text = print_text, .csv = print_csv};
