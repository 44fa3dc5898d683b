#include "render/devices.h"

#include "common/json.h"
#include "render/devices_text.h"
#include "render/energy.h"
#include "render/record.h"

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
    for (unsigned bit = 1; bit && bit <= info->frameworks; bit <<= 1)
        if (info->frameworks & bit)
            json_array_append_new(frameworks, json_string(erg_framework_name(bit)));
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

bool render_devices(FILE *stream, output_format format, const void *listing) {
    const device_listing *self = listing;
    json_t *root = json_result_with(self->warnings), *devices = json_set_array(root, "devices");
    for (size_t i = 0; i < self->device_count; i++)
        add_device(devices, &self->devices[i]);
    json_set_string(root, "hidden", self->hidden);
    json_t *backends = self->backends ? json_set_array(root, "backends") : NULL;
    for (size_t i = 0; backends && i < self->backend_count; i++)
        add_backend(backends, &self->backends[i]);
    return render_views(stream, format, &devices_views, root);
}
