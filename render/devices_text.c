#include "render/devices_text.h"

#include "common/json.h"
#include "common/text.h"
#include "render/csv.h"
#include "render/table.h"
#include "render/terminal.h"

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

static void add_figure(text_table *table, double value, int decimals, const char *unit) {
    if (isnan(value))
        text_table_add(table, "-");
    else
        text_table_add(table, "%.*f%s", decimals, value, unit);
}

static void add_energy_source(text_table *table, const json_t *device) {
    const char *sensor = json_get_string(device, "sensor");
    const char *method = json_get_string(device, "method");
    if (!sensor[0]) {
        text_table_add(table, "%s",
                       strcmp(method, "modelled") == 0 ? "no sensor: modelled" : "no sensor");
        return;
    }
    text_table_add(table, "%s %s%s%s", sensor,
                   strcmp(method, "counter") == 0 ? "counter" : "power samples",
                   is_set(device, "shares_sensor") ? ", shared" : "",
                   is_set(device, "includes_cpu") ? ", includes CPU" : "");
}

static void print_summary(FILE *stream, const json_t *devices) {
    static const text_column columns[] = {
        {"#", ALIGN_RIGHT},      {"Name", ALIGN_LEFT},    {"Address", ALIGN_LEFT},
        {"Memory", ALIGN_RIGHT}, {"Compute", ALIGN_LEFT}, {"Energy", ALIGN_LEFT},
        {"Power", ALIGN_RIGHT},
    };
    text_table table = text_table_start(columns, COUNT_OF(columns), "");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        const char *pci = json_get_string(device, "pci");
        bool pci_identifies = pci[0] && !json_get_string(device, "board_id")[0];
        char *frameworks = json_join(json_object_get(device, "frameworks"), ", ");
        text_table_add(&table, "%d", (int)json_get_count(device, "index"));
        text_table_add(&table, "%s", json_get_string(device, "name"));
        text_table_add(&table, "%s", pci_identifies ? pci : json_get_string(device, "unique_id"));
        add_figure(&table, json_get_number(device, "memory_total_bytes") / GIBIBYTE, 1, " GiB");
        text_table_add(&table, "%s", or_dash(frameworks));
        add_energy_source(&table, device);
        add_figure(&table, json_get_number(device, "watts"), 1, " W");
        free(frameworks);
    }
    text_table_finish(&table, stream);
}

static void add_known_figures(text_table *table, const json_t *device) {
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
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        double value = json_get_number(device, figures[i].key) * figures[i].scale;
        if (isnan(value))
            continue;
        text_table_add(table, "%s", figures[i].label);
        add_figure(table, value, figures[i].decimals, figures[i].unit);
    }
}

static void print_details(FILE *stream, const json_t *device) {
    static const text_column columns[] = {{NULL, ALIGN_LEFT}, {NULL, ALIGN_LEFT}};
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
    terminal_print(stream, STYLE_BOLD, "\n%d: %s\n", (int)json_get_count(device, "index"),
                   json_get_string(device, "name"));
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const json_t *value = json_object_get(device, facts[i].key);
        if (json_is_null(value))
            continue;
        text_table_add(&table, "%s", facts[i].label);
        text_table_add(&table, "%s",
                       json_is_string(value) ? json_string_value(value)
                       : json_is_true(value) ? "yes"
                                             : "no");
    }
    add_known_figures(&table, device);
    text_table_finish(&table, stream);
}

static void print_backends(FILE *stream, const json_t *backends) {
    static const text_column columns[] = {
        {NULL, ALIGN_LEFT}, {NULL, ALIGN_LEFT}, {NULL, ALIGN_LEFT}};
    terminal_print(stream, STYLE_BOLD, "\nBack ends\n");
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (size_t i = 0; i < json_array_size(backends); i++) {
        const json_t *backend = json_array_get(backends, i);
        const char *remedy = json_get_string(backend, "remedy");
        text_table_add(&table, "%s", json_get_string(backend, "name"));
        text_table_add(&table, "%s", json_get_string(backend, "role"));
        text_table_add(&table, "%s", json_get_string(backend, "detail"));
        if (!remedy[0])
            continue;
        text_table_add(&table, "%s", "");
        text_table_add(&table, "%s", "");
        text_table_add(&table, "-> %s", remedy);
    }
    text_table_finish(&table, stream);
}

/* The first line of each distinct reason: the rest repeats the back ends' reports. */
static bool print_reasons(FILE *stream, const json_t *devices) {
    const char *previous = "";
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        const char *reason = json_get_string(device, "no_watts_reason");
        if (!reason[0] || strcmp(reason, previous) == 0)
            continue;
        int length = (int)strcspn(reason, "\n");
        terminal_print(stream, STYLE_DIM, "%s%d: %.*s\n", previous[0] ? "" : "\n",
                       (int)json_get_count(device, "index"),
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
        terminal_print(stream, STYLE_DIM, "--verbose says what each back end found.\n");
    const char *hidden = json_get_string(result, "hidden");
    if (hidden[0])
        terminal_print(stream, STYLE_DIM, "\n%s", hidden);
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
    csv_table(stream, columns, json_object_get(result, "devices"));
}

const json_views devices_views = {.text = print_text, .csv = print_csv};
