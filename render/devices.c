#include "render/devices.h"

#include "common/arena.h"
#include "common/json.h"
#include "render/energy.h"
#include "render/table.h"
#include "render/terminal.h"

#include <math.h>
#include <string.h>

#define GIBIBYTE 0x1p30

static text_list frameworks_of(const erg_device_info *info) {
    text_list names = {0};
    for (unsigned set = info->frameworks; set; set &= set - 1)
        text_list_add(&names, erg_framework_name(set & -set));
    return names;
}

static void add_identity(json_t *entry, const erg_device_identity *identity) {
    json_set_string(entry, "name", identity->name);
    json_set_string(entry, "vendor", erg_vendor_name(identity->vendor));
    json_set_string(entry, "kind", erg_device_kind_name(identity->kind));
    json_set_string(entry, "unique_id", identity->unique_id);
    json_set_string(entry, "uuid", identity->uuid);
    json_set_string(entry, "pci", identity->pci);
    json_set_string(entry, "board_id", identity->board_id);
    json_set_string(entry, "driver_version", identity->driver_version);
}

static void add_info(json_t *entry, const erg_device_info *info) {
    json_set_string(entry, "framework",
                    info->frameworks ? erg_framework_name(info->framework) : "");
    json_t *frameworks = json_set_array(entry, "frameworks");
    text_list names = frameworks_of(info);
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(frameworks, json_string(names.items[i]));
    json_set_count(entry, "memory_total_bytes", info->memory_total_bytes);
    json_set_count(entry, "memory_free_bytes", info->memory_free_bytes);
    json_set_count(entry, "compute_units", info->compute_units);
    json_set_count(entry, "max_work_group_size", info->max_work_group_size);
    json_set_string(entry, "compute_capability", info->compute_capability);
    json_set_flag(entry, "fp64", info->fp64);
}

static void add_state(json_t *entry, const erg_device_state *state) {
    json_set_number(entry, "power_limit_watts", state->power_limit_watts);
    json_set_number(entry, "temperature_celsius", state->temperature_celsius);
    json_set_number(entry, "core_clock_hertz", state->core_clock_hertz);
    json_set_number(entry, "memory_clock_hertz", state->memory_clock_hertz);
    json_set_number(entry, "utilization", state->utilization);
    json_set_flag(entry, "throttled", state->throttled);
}

static erg_method method_of(const erg_device_identity *identity, const erg_device_info *info) {
    if (identity->sensor[0])
        return identity->has_counter ? ERG_METHOD_COUNTER : ERG_METHOD_SAMPLES;
    return info->frameworks ? ERG_METHOD_MODELLED : ERG_METHOD_NONE;
}

static void add_sensor(json_t *entry, const erg_device_identity *identity,
                       const erg_device_info *info) {
    json_set_string(entry, "sensor", identity->sensor);
    json_set_method(entry, method_of(identity, info));
    json_set_flag(entry, "shares_sensor", identity->sensor[0] ? identity->shares_sensor : -1);
    json_set_flag(entry, "includes_cpu", identity->sensor[0] ? identity->includes_cpu : -1);
}

static void add_device(json_t *devices, const device_facts *facts) {
    json_t *entry = json_append_object(devices);
    json_set_count(entry, "index", (int64_t)facts->index);
    add_identity(entry, &facts->identity);
    add_info(entry, &facts->info);
    add_sensor(entry, &facts->identity, &facts->info);
    json_set_number(entry, "watts", facts->watts);
    json_set_string(entry, "no_watts_reason", facts->no_watts_reason);
    add_state(entry, &facts->state);
}

static void add_backend(json_t *backends, const erg_backend_report *report) {
    json_t *entry = json_append_object(backends);
    json_set_string(entry, "name", report->name);
    json_set_string(entry, "role", report->is_sensor ? "sensor" : "compute");
    json_set_string(entry, "status", erg_status_string(report->status));
    json_set_count(entry, "device_count", report->device_count);
    json_set_string(entry, "detail", report->detail);
    json_set_string(entry, "remedy", report->remedy);
}

static void set_listing(json_t *root, const void *listing) {
    const device_listing *self = listing;
    json_t *devices = json_set_array(root, "devices");
    for (size_t i = 0; i < self->device_count; i++)
        add_device(devices, &self->devices[i]);
    json_set_string(root, "hidden", self->hidden);
    json_t *backends = self->backends ? json_set_array(root, "backends") : NULL;
    for (size_t i = 0; backends && i < self->backend_count; i++)
        add_backend(backends, &self->backends[i]);
}

/* "" for what is unknown. */
static const char *spell_figure(double value, int decimals, const char *unit) {
    return isfinite(value) ? intern_own(text_format("%.*f%s", decimals, value, unit)) : "";
}

static double known(int64_t count) {
    return count < 0 ? NAN : (double)count;
}

static const char *or_dash(const char *text) {
    return *text ? text : "-";
}

static const char *spell_flag(int flag) {
    return flag < 0 ? "" : flag ? "yes" : "no";
}

static void print_summary(FILE *stream, const device_listing *self) {
    static const text_column columns[] = {
        {"#", ALIGN_RIGHT},      {"Name", ALIGN_LEFT},    {"Address", ALIGN_LEFT},
        {"Memory", ALIGN_RIGHT}, {"Compute", ALIGN_LEFT}, {"Energy", ALIGN_LEFT},
        {"Power", ALIGN_RIGHT},
    };
    text_table table = text_table_start(columns, COUNT_OF(columns), "");
    for (const device_facts *it = self->devices; it < self->devices + self->device_count; it++) {
        const erg_device_identity *id = &it->identity;
        double gibibytes = known(it->info.memory_total_bytes) / GIBIBYTE;
        text_table_add(&table, "%zu", it->index);
        text_table_add(&table, "%s", id->name);
        text_table_add(&table, "%s", *id->pci && !*id->board_id ? id->pci : id->unique_id);
        text_table_add(&table, "%s", or_dash(spell_figure(gibibytes, 1, " GiB")));
        text_table_add(&table, "%s", or_dash(spell_texts(frameworks_of(&it->info), ", ")));
        if (*id->sensor)
            text_table_add(
                &table, "%s %s%s%s", id->sensor, id->has_counter ? "counter" : "power samples",
                id->shares_sensor ? ", shared" : "", id->includes_cpu ? ", includes CPU" : "");
        else
            text_table_add(&table, "no sensor%s", it->info.frameworks ? ": modelled" : "");
        text_table_add(&table, "%s", or_dash(spell_figure(it->watts, 1, " W")));
    }
    text_table_finish(&table, stream);
}

static void print_details(FILE *stream, const device_facts *device) {
    static const text_column columns[] = {{NULL, ALIGN_LEFT}, {NULL, ALIGN_LEFT}};
    const erg_device_info *info = &device->info;
    const erg_device_state *state = &device->state;
    const char *const facts[][2] = {
        {"Unique id", device->identity.unique_id},
        {"Part of", device->identity.board_id},
        {"Vendor", erg_vendor_name(device->identity.vendor)},
        {"Driver", device->identity.driver_version},
        {"Capability", info->compute_capability},
        {"Double precision", spell_flag(info->fp64)},
        {"Throttled", spell_flag(state->throttled)},
        {"Compute units", spell_figure(known(info->compute_units), 0, "")},
        {"Largest work-group", spell_figure(known(info->max_work_group_size), 0, "")},
        {"Free memory", spell_figure(known(info->memory_free_bytes) / GIBIBYTE, 1, " GiB")},
        {"Power limit", spell_figure(state->power_limit_watts, 0, " W")},
        {"Temperature", spell_figure(state->temperature_celsius, 0, " °C")},
        {"Core clock", spell_figure(state->core_clock_hertz * 1e-6, 0, " MHz")},
        {"Memory clock", spell_figure(state->memory_clock_hertz * 1e-6, 0, " MHz")},
        {"Utilisation", spell_figure(state->utilization * 100, 0, "%")},
    };
    terminal_print(stream, STYLE_BOLD, "\n%zu: %s\n", device->index, device->identity.name);
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        for (int cell = 0; cell < 2 && *facts[i][1]; cell++)
            text_table_add(&table, "%s", facts[i][cell]);
    text_table_finish(&table, stream);
}

static void print_backends(FILE *stream, const erg_backend_report *reports, size_t count) {
    static const text_column columns[] = {
        {NULL, ALIGN_LEFT}, {NULL, ALIGN_LEFT}, {NULL, ALIGN_LEFT}};
    terminal_print(stream, STYLE_BOLD, "\nBack ends\n");
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (const erg_backend_report *it = reports; it < reports + count; it++) {
        text_table_add(&table, "%s", it->name);
        text_table_add(&table, "%s", it->is_sensor ? "sensor" : "compute");
        text_table_add(&table, "%s", it->detail);
        if (!*it->remedy)
            continue;
        text_table_add(&table, "%s", "");
        text_table_add(&table, "%s", "");
        text_table_add(&table, "-> %s", it->remedy);
    }
    text_table_finish(&table, stream);
}

/* The first line of each distinct reason: the rest repeats the back ends' reports. */
static bool print_reasons(FILE *stream, const device_listing *self) {
    const char *previous = "";
    for (const device_facts *it = self->devices; it < self->devices + self->device_count; it++) {
        const char *reason = it->no_watts_reason;
        if (!*reason || strcmp(reason, previous) == 0)
            continue;
        int length = (int)strcspn(reason, "\n");
        terminal_print(stream, STYLE_DIM, "%s%zu: %.*s\n", *previous ? "" : "\n", it->index,
                       length - (length > 0 && reason[length - 1] == ':'), reason);
        previous = reason;
    }
    return *previous;
}

static void print_text(FILE *stream, const void *listing) {
    const device_listing *self = listing;
    if (self->device_count > 0)
        print_summary(stream, self);
    else
        fputs("No devices.\n", stream);
    if (print_reasons(stream, self) && !self->backends)
        terminal_print(stream, STYLE_DIM, "--verbose says what each back end found.\n");
    if (*self->hidden)
        terminal_print(stream, STYLE_DIM, "\n%s", self->hidden);
    if (!self->backends)
        return;
    for (size_t i = 0; i < self->device_count; i++)
        print_details(stream, &self->devices[i]);
    print_backends(stream, self->backends, self->backend_count);
}

bool render_devices(FILE *stream, output_format format, const void *listing) {
    /* clang-format off */
    static const char *const columns[] = {
        "index", "name", "vendor", "kind", "unique_id", "uuid", "pci", "board_id",
        "driver_version", "framework", "frameworks", "memory_total_bytes", "memory_free_bytes",
        "compute_units", "max_work_group_size", "compute_capability", "fp64", "sensor", "method",
        "shares_sensor", "includes_cpu", "watts", "power_limit_watts", "temperature_celsius",
        "core_clock_hertz", "memory_clock_hertz", "utilization", "throttled", NULL};
    /* clang-format on */
    const result_views views = {print_text, set_listing, "devices", .columns = columns};
    return render_views(stream, format, &views, listing,
                        ((const device_listing *)listing)->warnings);
}
