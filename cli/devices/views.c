#include "devices/views.h"

#include "core/csv.h"
#include "core/result.h"
#include "core/table.h"
#include "core/terminal.h"
#include "core/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double GIBIBYTE = 1 << 30;

static const char *or_dash(const char *text) {
    return text[0] ? text : "-";
}

static bool is_set(const json_t *device, const char *key) {
    return json_is_true(json_object_get(device, key));
}

static void add_figure(cli_table *table, double value, int decimals, const char *unit) {
    if (isnan(value))
        cli_table_add(table, "-");
    else
        cli_table_add(table, "%.*f%s", decimals, value, unit);
}

static void add_energy_source(cli_table *table, const json_t *device) {
    const char *sensor = cli_get_string(device, "sensor");
    const char *method = cli_get_string(device, "method");
    if (!sensor[0]) {
        cli_table_add(table, "%s",
                      strcmp(method, "modelled") == 0 ? "no sensor: modelled" : "no sensor");
        return;
    }
    cli_table_add(table, "%s %s%s%s", sensor,
                  strcmp(method, "counter") == 0 ? "counter" : "power samples",
                  is_set(device, "shares_sensor") ? ", shared" : "",
                  is_set(device, "includes_cpu") ? ", includes CPU" : "");
}

static void print_summary(FILE *stream, const json_t *devices) {
    static const cli_column columns[] = {
        {"#", CLI_RIGHT},      {"Name", CLI_LEFT},   {"Address", CLI_LEFT}, {"Memory", CLI_RIGHT},
        {"Compute", CLI_LEFT}, {"Energy", CLI_LEFT}, {"Power", CLI_RIGHT},
    };
    cli_table table = cli_table_start(columns, CLI_COUNT_OF(columns), "");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        const char *pci = cli_get_string(device, "pci");
        bool pci_identifies = pci[0] && !cli_get_string(device, "board_id")[0];
        char *frameworks = cli_join(json_object_get(device, "frameworks"), ", ");
        cli_table_add(&table, "%d", (int)cli_get_count(device, "index"));
        cli_table_add(&table, "%s", cli_get_string(device, "name"));
        cli_table_add(&table, "%s", pci_identifies ? pci : cli_get_string(device, "unique_id"));
        add_figure(&table, cli_get_number(device, "memory_total_bytes") / GIBIBYTE, 1, " GiB");
        cli_table_add(&table, "%s", or_dash(frameworks));
        add_energy_source(&table, device);
        add_figure(&table, cli_get_number(device, "watts"), 1, " W");
        free(frameworks);
    }
    cli_table_finish(&table, stream);
}

static void add_known_figures(cli_table *table, const json_t *device) {
    static const struct {
        const char *label, *key, *unit;
        double scale;
        int decimals;
    } figures[] = {
        {"Compute units", "compute_units", "", 1, 0},
        {"Largest work-group", "max_work_group_size", "", 1, 0},
        {"Free memory", "memory_free_bytes", " GiB", 1.0 / (1 << 30), 1},
        {"Power limit", "power_limit_watts", " W", 1, 0},
        {"Temperature", "temperature_celsius", " °C", 1, 0},
        {"Core clock", "core_clock_hertz", " MHz", 1e-6, 0},
        {"Memory clock", "memory_clock_hertz", " MHz", 1e-6, 0},
        {"Utilisation", "utilization", "%", 100, 0},
    };
    for (size_t i = 0; i < CLI_COUNT_OF(figures); i++) {
        double value = cli_get_number(device, figures[i].key) * figures[i].scale;
        if (isnan(value))
            continue;
        cli_table_add(table, "%s", figures[i].label);
        add_figure(table, value, figures[i].decimals, figures[i].unit);
    }
}

static void print_details(FILE *stream, const json_t *device) {
    static const cli_column columns[] = {{NULL, CLI_LEFT}, {NULL, CLI_LEFT}};
    static const struct {
        const char *label, *key;
    } facts[] = {
        {"Unique id", "unique_id"},
        {"Part of", "board_id"},
        {"Vendor", "vendor"},
        {"Driver", "driver_version"},
        {"Capability", "compute_capability"},
        {"Double precision", "fp64"},
        {"Throttled", "throttled"},
    };
    cli_print(stream, CLI_BOLD, "\n%d: %s\n", (int)cli_get_count(device, "index"),
              cli_get_string(device, "name"));
    cli_table table = cli_table_start(columns, CLI_COUNT_OF(columns), "  ");
    for (size_t i = 0; i < CLI_COUNT_OF(facts); i++) {
        const json_t *value = json_object_get(device, facts[i].key);
        if (json_is_null(value))
            continue;
        cli_table_add(&table, "%s", facts[i].label);
        cli_table_add(&table, "%s",
                      json_is_string(value) ? json_string_value(value)
                      : json_is_true(value) ? "yes"
                                            : "no");
    }
    add_known_figures(&table, device);
    cli_table_finish(&table, stream);
}

static void print_backends(FILE *stream, const json_t *backends) {
    static const cli_column columns[] = {{NULL, CLI_LEFT}, {NULL, CLI_LEFT}, {NULL, CLI_LEFT}};
    cli_print(stream, CLI_BOLD, "\nBack ends\n");
    cli_table table = cli_table_start(columns, CLI_COUNT_OF(columns), "  ");
    for (size_t i = 0; i < json_array_size(backends); i++) {
        const json_t *backend = json_array_get(backends, i);
        const char *remedy = cli_get_string(backend, "remedy");
        cli_table_add(&table, "%s", cli_get_string(backend, "name"));
        cli_table_add(&table, "%s", cli_get_string(backend, "role"));
        cli_table_add(&table, "%s", cli_get_string(backend, "detail"));
        if (!remedy[0])
            continue;
        cli_table_add(&table, "%s", "");
        cli_table_add(&table, "%s", "");
        cli_table_add(&table, "-> %s", remedy);
    }
    cli_table_finish(&table, stream);
}

/* The first line of each distinct reason: the rest repeats the back ends' reports. */
static bool print_reasons(FILE *stream, const json_t *devices) {
    const char *previous = "";
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        const char *reason = cli_get_string(device, "no_watts_reason");
        if (!reason[0] || strcmp(reason, previous) == 0)
            continue;
        int length = (int)strcspn(reason, "\n");
        cli_print(stream, CLI_DIM, "%s%d: %.*s\n", previous[0] ? "" : "\n",
                  (int)cli_get_count(device, "index"),
                  length - (length > 0 && reason[length - 1] == ':'), reason);
        previous = reason;
    }
    return previous[0];
}

static void print_text(FILE *stream, const json_t *result) {
    const json_t *devices = json_object_get(result, "devices");
    const json_t *backends = json_object_get(result, "backends");
    if (json_array_size(devices))
        print_summary(stream, devices);
    else
        fputs("No devices.\n", stream);
    if (print_reasons(stream, devices) && !backends)
        cli_print(stream, CLI_DIM, "--verbose says what each back end found.\n");
    const char *hidden = cli_get_string(result, "hidden");
    if (hidden[0])
        cli_print(stream, CLI_DIM, "\n%s", hidden);
    if (!backends)
        return;
    for (size_t i = 0; i < json_array_size(devices); i++)
        print_details(stream, json_array_get(devices, i));
    print_backends(stream, backends);
}

static void print_csv(FILE *stream, const json_t *result) {
    /* clang-format off */
    static const char *const columns[] = {
        "index", "name", "vendor", "kind", "unique_id", "uuid", "pci", "board_id", "driver_version",
        "framework", "frameworks", "memory_total_bytes", "memory_free_bytes", "compute_units",
        "max_work_group_size", "compute_capability", "fp64", "sensor", "method", "shares_sensor",
        "includes_cpu", "watts", "power_limit_watts", "temperature_celsius", "core_clock_hertz",
        "memory_clock_hertz", "utilization", "throttled", NULL,
    };
    /* clang-format on */
    cli_csv_table(stream, columns, json_object_get(result, "devices"));
}

const cli_views cli_devices_views = {.text = print_text, .csv = print_csv};
