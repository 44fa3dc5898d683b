#include "report/result.h"

#include "common/json.h"
#include "common/text.h"
#include "core/devices.h"
#include "job/rank.h"
#include "recording/format.h"
#include "render/energy.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void cli_set_command(json_t *result, const json_t *metadata) {
    json_t *words = json_loads(json_get_string(metadata, "command"), 0, NULL);
    json_t *command = json_set_array(result, "command");
    for (size_t i = 0; i < json_array_size(words); i++)
        if (json_is_string(json_array_get(words, i)))
            json_array_append(command, json_array_get(words, i));
    json_decref(words);
}

void cli_set_start_time(json_t *result, double unix_seconds) {
    char text[64] = "";
    struct tm fields;
    if (fabs(unix_seconds) < 1e11 && gmtime_r(&(time_t){(time_t)unix_seconds}, &fields))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &fields);
    json_set_string(result, "started", text);
}

static size_t count_of_kind(const cli_summary *summary, erg_device_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < summary->device_count; i++)
        count += summary->devices[i].identity.kind == kind;
    return count;
}

static void warn_about_device(json_t *result, const cli_summary *summary,
                              const cli_device_summary *device) {
    const erg_device_identity *identity = &device->identity;
    char *subject = text_format("%s (%s)", identity->name, cli_short_id_of(identity));
    bool is_obvious =
        identity->kind == ERG_DEVICE_GPU && count_of_kind(summary, ERG_DEVICE_GPU) == 1;
    json_warn_energy(result, &device->energy, UINT32_MAX, is_obvious ? NULL : subject);
    free(subject);
}

/* The total of one kind of device. GPUs and processors are never added: on an APU they overlap. */
static void set_total(json_t *object, json_t *result, const cli_summary *summary,
                      erg_device_kind kind) {
    erg_energy total = unknown_energy(NAN);
    json_t *devices = json_array();
    const char *sensor = NULL;
    for (size_t i = 0; i < summary->device_count; i++) {
        const cli_device_summary *device = &summary->devices[i];
        if (device->identity.kind != kind)
            continue;
        json_t *entry = json_append_object(devices);
        json_set_identity(entry, &device->identity);
        json_set_energy(entry, &device->energy);
        json_set_calibration(entry, device->identity.sensor);
        json_set_array(entry, "warnings");
        json_warn_energy(entry, &device->energy, UINT32_MAX, NULL);
        warn_about_device(result, summary, device);
        erg_energy_add(&total, &device->energy);
        sensor =
            !sensor || strcmp(sensor, device->identity.sensor) == 0 ? device->identity.sensor : "";
    }
    if (isnan(total.joules))
        total.seconds = json_get_number(summary->metadata, "stop_seconds") -
                        json_get_number(summary->metadata, "start_seconds");
    json_set_energy(object, &total);
    json_set_string(object, "sensor", sensor);
    json_set_calibration(object, sensor ? sensor : "");
    cli_set_carbon(object, summary->metadata, kind);
    json_object_set_new(object, "devices", devices);
}

static int by_falling_energy(const void *a, const void *b) {
    const cli_region_summary *first = a, *second = b;
    double one = fmax(first->energy.joules, -1), other = fmax(second->energy.joules, -1);
    if (one != other)
        return one > other ? -1 : 1;
    int order = strcmp(first->label, second->label);
    return order ? order : (first->device > second->device) - (first->device < second->device);
}

static void set_regions(json_t *result, cli_summary *summary) {
    json_t *regions = json_set_array(result, "regions");
    if (summary->region_count > 0)
        qsort(summary->regions, summary->region_count, sizeof *summary->regions, by_falling_energy);
    uint32_t explained = 0;
    for (size_t i = 0; i < summary->region_count; i++) {
        const cli_region_summary *region = &summary->regions[i];
        const cli_device_summary *device = &summary->devices[region->device];
        json_t *entry = json_append_object(regions);
        json_object_set_new(entry, "label", json_text(region->label));
        json_set_string(entry, "unique_id", device->identity.unique_id);
        json_set_string(entry, "pci", device->identity.pci);
        json_set_count(entry, "count", region->count);
        json_set_energy(entry, &region->energy);
        json_set_array(entry, "warnings");
        json_warn_energy(entry, &region->energy, UINT32_MAX, NULL);
        /* Each kind is explained once, for the largest region that has it. */
        uint32_t unexplained = region->energy.warnings & ~device->energy.warnings & ~explained;
        char *label = text_harmless(region->label);
        char *subject = text_format("region '%s'", label);
        json_warn_energy(result, &region->energy, unexplained, subject);
        free(subject);
        free(label);
        explained |= unexplained;
    }
}

static void warn_about_missing_regions(json_t *result, const json_t *metadata) {
    int64_t lost = json_get_count(metadata, "lost_spans");
    int64_t unmeasured = json_get_count(metadata, "unmeasured_spans");
    json_set_count(result, "lost_spans", lost);
    /* A profile has a warning of its own for them. */
    if (lost > 0 && !json_object_get(metadata, CLI_PROFILE_KEY))
        json_warn(result, "regions_lost",
                  "%" PRId64 " regions came faster than they could be recorded, or could not be "
                  "read, so their labels' totals are too low; use fewer, longer regions",
                  lost);
    if (unmeasured > 0)
        json_warn(result, "regions_unmeasured",
                  "%" PRId64 " regions are left out, since this run did not measure their device",
                  unmeasured);
}

json_t *cli_run_result(cli_summary *summary) {
    const json_t *metadata = summary->metadata;
    json_t *result = json_result_create();
    json_array_extend(json_object_get(result, "warnings"), json_object_get(metadata, "warnings"));
    cli_set_command(result, metadata);
    json_set_string(result, "host", json_get_string(metadata, "host"));
    cli_set_rank(result, metadata);
    cli_warn_of_other_ranks(result);
    cli_set_start_time(result, json_get_number(metadata, "start_unix_seconds"));
    json_set_count(result, "exit_code", json_get_count(metadata, "exit_code"));
    json_set_count(result, "signal", json_get_count(metadata, "signal"));
    json_set_number(result, "budget_joules", json_get_number(metadata, "budget_joules"));
    json_set_number(result, "budget_reached_seconds",
                    json_get_number(metadata, "budget_reached_seconds"));
    set_total(result, result, summary, ERG_DEVICE_GPU);
    if (count_of_kind(summary, ERG_DEVICE_CPU) > 0)
        set_total(json_set_object(result, "cpu"), result, summary, ERG_DEVICE_CPU);
    else
        json_object_set_new(result, "cpu", json_null());
    set_regions(result, summary);
    warn_about_missing_regions(result, metadata);
    return result;
}
