#include "run/meter.h"

#include "common/arena.h"
#include "common/text.h"
#include "core/devices.h"
#include "core/message.h"
#include "render/energy.h"

#include <gpuerg/backend.h>
#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A device that cannot be read becomes a warning with the reason. */
static void add_device(run_summary *summary, cli_devices *devices, erg_device *device) {
    erg_device_identity identity = cli_identity_of(device);
    if (cli_is_readable(device)) {
        cli_devices_add(devices, device);
        summary_add_device(summary)->identity = identity;
    } else if (identity.kind != ERG_DEVICE_CPU) {
        warnings_add(&summary->metadata.warnings, "no_sensor", "the energy is unknown: %s",
                     erg_last_error());
    } else if (!warnings_find(summary->metadata.warnings, "cpu_unreadable")) {
        warnings_add(&summary->metadata.warnings, "cpu_unreadable", "CPU energy is left out: %s",
                     erg_last_error());
    }
}

/* Those that cannot be read go to `unreadable`, unless that is NULL. */
static erg_status add_scope(run_summary *summary, cli_devices *devices, cli_devices *unreadable,
                            erg_device_scope scope) {
    cli_devices found;
    erg_status status = cli_devices_list(scope, &found);
    for (size_t i = 0; i < found.count; i++) {
        if (unreadable && !cli_is_readable(found.items[i]))
            cli_devices_add(unreadable, found.items[i]);
        else
            add_device(summary, devices, found.items[i]);
    }
    cli_devices_free(&found);
    return status;
}

static void explain_no_gpu(run_metadata *metadata) {
    char *lines = cli_describe_gpu_backends();
    warnings_add(&metadata->warnings, "no_sensor",
                 "no GPU with a readable sensor is visible, so the energy is unknown:\n%s", lines);
    free(lines);
}

static void warn_of_lost_devices(run_metadata *metadata, erg_device_scope scope, const char *code) {
    erg_backend_report report = ERG_INIT(erg_backend_report);
    for (size_t i = 0; erg_backend_get_report(scope, i, &report) == ERG_OK; i++)
        if (cli_has_lost_devices(&report))
            warnings_add(&metadata->warnings, code, "%s: %s", report.name, report.detail);
}

/* Each makes a total wrong that would otherwise look right. */
static void warn_of_partial_total(run_metadata *metadata) {
    cli_warn_of_unreadable_gpus(&metadata->warnings);
    char warning[1024];
    if (erg_visibility_warning_describe(warning, sizeof warning) > 0)
        warnings_add(&metadata->warnings, "visibility_unknown", "%s", warning);
    warn_of_lost_devices(metadata, ERG_DEVICES_MEASURABLE_GPUS, "backend_failed");
}

static int add_selected_gpus(run_summary *summary, cli_devices *devices, const char *selectors) {
    cli_devices found, boards = {0};
    int status =
        cli_devices_find(selectors, &found) == ERG_OK ? CLI_EXIT_OK : cli_library_failure();
    for (size_t i = 0; i < found.count && status == CLI_EXIT_OK; i++) {
        erg_device *device = found.items[i];
        erg_device_identity identity = cli_identity_of(device);
        if (identity.kind == ERG_DEVICE_CPU)
            status = cli_fail("'%s' selects a processor, and --device takes a GPU; processors are "
                              "always reported, as `cpu`",
                              selectors);
        else if (found.count > 1 && !cli_is_readable(device))
            cli_warn_if_unreadable(&summary->metadata.warnings, device);
        else if (!cli_devices_have(&boards, erg_device_board(device)))
            add_device(summary, devices, device);
        cli_devices_add(&boards, erg_device_board(device));
    }
    cli_devices_free(&boards);
    cli_devices_free(&found);
    return status;
}

/* `unreadable` is NULL without a child. */
static int add_default_gpus(run_summary *summary, cli_devices *devices, cli_devices *unreadable) {
    if (add_scope(summary, devices, NULL, ERG_DEVICES_DEFAULT_GPUS) != ERG_OK)
        return cli_library_failure();
    if (devices->count == 0) {
        explain_no_gpu(&summary->metadata);
        return CLI_EXIT_OK;
    }
    warn_of_partial_total(&summary->metadata);
    /* The child may change the variable that hides them. */
    bool is_listed =
        !unreadable ||
        (add_scope(summary, devices, unreadable, ERG_DEVICES_HIDDEN_GPUS) == ERG_OK &&
         add_scope(summary, devices, unreadable, ERG_DEVICES_UNREADABLE_GPUS) == ERG_OK);
    return is_listed ? CLI_EXIT_OK : cli_library_failure();
}

/* From the clock of erg_now(), which stands still in a suspend. */
static double lead_of(clockid_t clock) {
    for (int attempt = 0;; attempt++) {
        struct timespec time;
        double before = erg_now();
        clock_gettime(clock, &time);
        if (erg_now() - before < 0.01 || attempt == 3)
            return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec - before;
    }
}

double cli_meter_suspended_seconds(const cli_meter *meter) {
    const double shortest_suspend = 0.1;
    double seconds = lead_of(CLOCK_BOOTTIME) - meter->suspended_before;
    return seconds < shortest_suspend ? 0 : seconds;
}

static erg_status start_monitor(cli_meter *meter, const cli_devices *devices,
                                erg_monitor_options options) {
    double start = erg_now(), stop;
    options.devices = devices->items;
    options.device_count = devices->count;
    erg_status status = devices->count ? erg_monitor_start(&options, &meter->monitor) : ERG_OK;
    if (meter->monitor)
        status = erg_monitor_get_times(meter->monitor, &start, &stop);
    for (size_t i = 0; i < meter->summary.device_count && status == ERG_OK; i++)
        status = erg_monitor_get_sensor_model(meter->monitor, i, &meter->summary.devices[i].model);

    meter->suspended_before = lead_of(CLOCK_BOOTTIME);
    meter->summary.metadata.start_seconds = start;
    meter->summary.metadata.start_unix_seconds = start + lead_of(CLOCK_REALTIME);
    return status;
}

int cli_meter_start(cli_meter *meter, const char *selectors, cli_meter_purpose purpose) {
    *meter = (cli_meter){.summary = summary_create()};
    cli_devices devices = {0}, unreadable = {0};
    bool has_child = purpose != CLI_METER_WATCHES;
    int status = selectors
                     ? add_selected_gpus(&meter->summary, &devices, selectors)
                     : add_default_gpus(&meter->summary, &devices, has_child ? &unreadable : NULL);
    erg_monitor_options options = {.size = sizeof options,
                                   .keep_readings = purpose == CLI_METER_RECORDS,
                                   .watch_children = true,
                                   .finds_used_gpus = has_child && !selectors &&
                                                      devices.count + unreadable.count > 1};
    if (status == CLI_EXIT_OK &&
        add_scope(&meter->summary, &devices, NULL, ERG_DEVICES_MEASURABLE_CPUS) != ERG_OK)
        status = cli_library_failure();
    for (size_t i = 0; i < unreadable.count; i++)
        cli_devices_add(&devices, unreadable.items[i]);
    if (status == CLI_EXIT_OK && start_monitor(meter, &devices, options) != ERG_OK)
        status = cli_library_failure();
    cli_devices_free(&unreadable);
    warn_of_lost_devices(&meter->summary.metadata, ERG_DEVICES_MEASURABLE_CPUS, "cpu_unreadable");
    cli_devices_free(&devices);
    return status;
}

static void name_neighbours(cli_meter *meter) {
    const char *names[ERG_MOST_PROCESSES];
    size_t count = 0;
    for (size_t i = 0; i < meter->summary.device_count; i++) {
        erg_neighbour_list seen;
        if (meter->summary.devices[i].use != ERG_USE_COUNTS ||
            erg_monitor_list_neighbours(meter->monitor, i, &seen) != ERG_OK)
            continue;
        for (const erg_neighbour *each = seen.items;
             each < seen.items + seen.count && count < COUNT_OF(names); each++) {
            names[count] =
                intern_own(*each->name ? text_format("%s (pid %d)", each->name, each->pid)
                                       : text_format("pid %d", each->pid));
            size_t first = 0;
            while (names[first] != names[count])
                first++;
            count += first == count;
        }
    }
    text_list *named = &meter->summary.metadata.neighbours;
    if (count != named->count || (count && memcmp(names, named->items, count * sizeof *names) != 0))
        *named = (text_list){count ? arena_copy(names, count * sizeof *names) : NULL, count};
}

void cli_meter_update_use(cli_meter *meter) {
    for (size_t i = 0; i < meter->summary.device_count; i++) {
        erg_use use;
        if (erg_monitor_get_use(meter->monitor, i, &use) == ERG_OK && use != ERG_USE_UNCLEAR)
            meter->summary.devices[i].use = use;
    }
    name_neighbours(meter);
}

/* A total lacks an unreadable GPU only if that would count. Returns whether one would. */
static bool warn_of_unreadable_gpus_in_use(cli_meter *meter) {
    warning_list *warnings = &meter->summary.metadata.warnings;
    size_t count = erg_monitor_device_count(meter->monitor);
    if (count > meter->summary.device_count)
        *warnings = warnings_without(*warnings, "gpu_unreadable");
    bool is_lacking = false;
    for (size_t i = meter->summary.device_count; i < count; i++) {
        erg_use use = ERG_USE_COUNTS;
        erg_monitor_get_use(meter->monitor, i, &use);
        if (use == ERG_USE_COUNTS)
            is_lacking |= cli_warn_if_unreadable(warnings, erg_monitor_device(meter->monitor, i));
    }
    return is_lacking;
}

void cli_meter_settle_use(cli_meter *meter) {
    bool has_gpu = false;
    for (size_t i = 0; i < meter->summary.device_count; i++) {
        device_summary *device = &meter->summary.devices[i];
        erg_monitor_get_use(meter->monitor, i, &device->use);
        if (device->use == ERG_USE_UNCLEAR) {
            device->use = ERG_USE_UNUSED;
            warnings_add(
                &meter->summary.metadata.warnings, "gpus_unclear",
                "the energy is unknown: a process started on a GPU that CUDA_VISIBLE_DEVICES "
                "or its like hides, and this container cannot tell whether it was the program's; "
                "select "
                "the program's GPUs with --device");
        }
        if (device->use != ERG_USE_COUNTS)
            device->identity.kind = ERG_DEVICE_OTHER;
        has_gpu |= device->identity.kind == ERG_DEVICE_GPU;
    }
    if (warn_of_unreadable_gpus_in_use(meter) && !has_gpu)
        warnings_add(&meter->summary.metadata.warnings, "no_sensor",
                     "the energy is unknown: the program used only GPUs without a readable sensor");
    name_neighbours(meter);
}

void cli_meter_stop(cli_meter *meter) {
    run_summary *summary = &meter->summary;
    double start, stop = erg_now();
    erg_status status = meter->monitor ? erg_monitor_stop(meter->monitor) : ERG_OK;
    if (meter->monitor && status == ERG_OK)
        status = erg_monitor_get_times(meter->monitor, &start, &stop);
    for (size_t i = 0; i < summary->device_count && status == ERG_OK; i++)
        status = erg_monitor_own_energy(meter->monitor, i, &summary->devices[i].energy);
    if (status != ERG_OK)
        warnings_add(&summary->metadata.warnings, "monitor_failed", "%s", erg_last_error());
    summary->metadata.stop_seconds = stop;
    double suspended = cli_meter_suspended_seconds(meter);
    if (suspended > 0)
        warnings_add(&summary->metadata.warnings, "suspended",
                     "the machine was suspended for %s, which the time and the energy leave out",
                     spell_quantity(suspended, "s").text);
}

void cli_meter_destroy(cli_meter *meter) {
    erg_monitor_destroy(meter->monitor);
    summary_destroy(&meter->summary);
}
