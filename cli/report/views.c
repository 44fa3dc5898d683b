#include "report/result.h"

#include "common/json.h"
#include "common/text.h"
#include "render/energy.h"
#include "render/table.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_REGIONS = 40, SHOWN_COMMAND_BYTES = 200 };

#define JOULES_PER_WATT_HOUR 3600.0

static void print_heading(FILE *stream, const json_t *result) {
    char *words = json_join(json_object_get(result, "command"), " ");
    char *command = text_harmless(words);
    char *shown = text_cut_short(command, SHOWN_COMMAND_BYTES);
    terminal_print(stream, STYLE_BOLD, "Energy of %s\n", shown);
    free(shown);
    free(command);
    free(words);
}

static void print_time(FILE *stream, const json_t *result) {
    int64_t signal_number = json_get_count(result, "signal");
    int64_t exit_code = json_get_count(result, "exit_code");
    fprintf(stream, "  Time:        %s", spell_quantity_at(result, "seconds", "s").text);
    if (signal_number > 0 && signal_number <= INT_MAX)
        fprintf(stream, ", ended by signal %d (%s)", (int)signal_number,
                strsignal((int)signal_number));
    else if (exit_code > 0)
        fprintf(stream, ", exit status %" PRId64, exit_code);
    fputc('\n', stream);
}

static void print_runs(FILE *stream, const json_t *result) {
    const json_t *runs = json_object_get(result, "runs");
    if (json_array_size(runs) < 2)
        return;
    fprintf(stream, "  Runs:        %zu, and the figures are their mean", json_array_size(runs));
    if (!isnan(json_get_number(result, "joules"))) {
        fprintf(stream, "; it is known to ± %s, and the ± above is one run's measuring error\n",
                spell_quantity_at(result, "joules_mean_error", "J").text);
        fprintf(stream, "  Spread:      σ %s (%s beyond the measuring error), %s … %s",
                spell_quantity_at(result, "joules_deviation", "J").text,
                spell_quantity_at(result, "joules_own_deviation", "J").text,
                spell_quantity(json_extreme_of(runs, "joules", fmin), "J").text,
                spell_quantity(json_extreme_of(runs, "joules", fmax), "J").text);
    }
    fputc('\n', stream);
}

static void print_energy(FILE *stream, const char *heading, const json_t *energy) {
    fprintf(stream, "  %-13s", heading);
    terminal_print(stream, STYLE_GREEN, "%s", spell_joules(energy).text);
    double joules = json_get_number(energy, "joules");
    if (!isnan(joules))
        fprintf(stream, " (%s)", spell_quantity(joules / JOULES_PER_WATT_HOUR, "Wh").text);
    if (!isnan(json_get_number(energy, "dynamic_joules")))
        fprintf(stream, ", %s above idle", spell_quantity_at(energy, "dynamic_joules", "J").text);
    fputc('\n', stream);
}

const char *cli_short_id(const json_t *entry) {
    const char *pci = json_get_string(entry, "pci");
    return *pci ? pci : json_get_string(entry, "unique_id");
}

static void print_devices(FILE *stream, const json_t *devices) {
    static const text_column columns[] = {{"Device", ALIGN_LEFT},  {"Id", ALIGN_LEFT},
                                          {"Energy", ALIGN_RIGHT}, {"Mean", ALIGN_RIGHT},
                                          {"Peak", ALIGN_RIGHT},   {"Method", ALIGN_LEFT}};
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        text_table_add(&table, "%s", json_get_string(device, "name"));
        text_table_add(&table, "%s", cli_short_id(device));
        text_table_add(&table, "%s", spell_joules(device).text);
        text_table_add(&table, "%s", spell_quantity_at(device, "mean_watts", "W").text);
        text_table_add(&table, "%s", spell_quantity_at(device, "peak_watts", "W").text);
        text_table_add(&table, "%s", json_get_string(device, "method"));
    }
    fputc('\n', stream);
    text_table_finish(&table, stream);
}

static void print_regions(FILE *stream, const json_t *regions) {
    static const text_column columns[] = {{"Region", ALIGN_LEFT},  {"Device", ALIGN_LEFT},
                                          {"Count", ALIGN_RIGHT},  {"Time", ALIGN_RIGHT},
                                          {"Energy", ALIGN_RIGHT}, {"Mean", ALIGN_RIGHT},
                                          {"Method", ALIGN_LEFT}};
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    size_t count = json_array_size(regions);
    for (size_t i = 0; i < count && i < SHOWN_REGIONS; i++) {
        const json_t *region = json_array_get(regions, i);
        char *warnings = json_join(json_object_get(region, "warnings"), ", ");
        text_table_add(&table, "%s", json_get_string(region, "label"));
        text_table_add(&table, "%s", cli_short_id(region));
        text_table_add(&table, "%" PRId64, json_get_count(region, "count"));
        text_table_add(&table, "%s", spell_quantity_at(region, "seconds", "s").text);
        text_table_add(&table, "%s", spell_joules(region).text);
        text_table_add(&table, "%s", spell_quantity_at(region, "mean_watts", "W").text);
        text_table_add(&table, *warnings ? "%s (%s)" : "%s%s", json_get_string(region, "method"),
                       warnings);
        free(warnings);
    }
    fputc('\n', stream);
    text_table_finish(&table, stream);
    render_omitted(stream, "  ", count, SHOWN_REGIONS);
}

static void print_text(FILE *stream, const json_t *result) {
    const json_t *devices = json_object_get(result, "devices");
    const json_t *cpu = json_object_get(result, "cpu");
    const json_t *regions = json_object_get(result, "regions");
    print_heading(stream, result);
    print_energy(stream, "GPU energy:", result);
    print_runs(stream, result);
    print_time(stream, result);
    if (!isnan(json_get_number(result, "joules"))) {
        fprintf(stream, "  Power:       %s\n", spell_watts(result).text);
        cli_print_carbon(stream, result);
        fputs("  Method:      ", stream);
        render_method(stream, result, json_get_string(result, "sensor"));
    }
    if (json_array_size(devices) == 1)
        terminal_print(stream, STYLE_PLAIN, "  Device:      %s (%s)\n",
                       json_get_string(json_array_get(devices, 0), "name"),
                       cli_short_id(json_array_get(devices, 0)));
    if (json_is_object(cpu))
        print_energy(stream, "CPU, apart:", cpu);
    if (json_array_size(devices) > 1)
        print_devices(stream, devices);
    if (json_array_size(regions) > 0)
        print_regions(stream, regions);
}

const json_views cli_run_views = {.text = print_text, .csv = cli_print_run_csv};
