#include "device/report.h"

#include "base/error.h"
#include "base/sized.h"
#include "device/environment.h"
#include "device/identity.h"
#include "device/init.h"
#include "device/scope.h"

#include <gpuerg_private.h>

enum { MAX_BACKENDS = ERGI_MAX_SENSOR_BACKENDS + ERGI_MAX_FRAMEWORKS };

typedef struct {
    const char *name;
    const char *remedy;
    bool is_sensor;
    size_t slot;
} backend_entry;

static bool serves(const ergi_sensor_backend *backend, erg_device_scope scope) {
    return scope == ERG_DEVICES_ALL ||
           backend->measures_cpus == (scope == ERG_DEVICES_MEASURABLE_CPUS);
}

static size_t list_backends(erg_device_scope scope, backend_entry entries[MAX_BACKENDS]) {
    size_t count = 0;
    for (size_t slot = 0; scope == ERG_DEVICES_ALL && ergi_compute_backends[slot]; slot++) {
        const ergi_compute_backend *backend = ergi_compute_backends[slot];
        entries[count++] =
            (backend_entry){erg_framework_name(backend->framework), backend->remedy, false, slot};
    }
    for (size_t slot = 0; slot < ERGI_MAX_SENSOR_BACKENDS && ergi_sensor_backends[slot]; slot++) {
        const ergi_sensor_backend *backend = ergi_sensor_backends[slot];
        if (serves(backend, scope))
            entries[count++] = (backend_entry){backend->name, backend->remedy, true, slot};
    }
    return count;
}

static erg_backend_report report_of(const ergi_registry *registry, const backend_entry *entry) {
    const ergi_outcome *outcome =
        entry->is_sensor ? &registry->sensors[entry->slot] : &registry->frameworks[entry->slot];
    erg_backend_report report = {
        .is_sensor = entry->is_sensor,
        .status = outcome->status,
        .device_count = (int)outcome->found,
    };
    ERGI_COPY_STRING(report.name, entry->name);
    ergi_text detail = ergi_text_start(report.detail, sizeof report.detail);
    if (!outcome->tried)
        ergi_text_add(&detail, "not needed");
    else if (outcome->found)
        ergi_text_add(&detail, "%zu device%s%s%s", outcome->found, outcome->found > 1 ? "s" : "",
                      outcome->message[0] ? "; " : "", outcome->message);
    else
        ergi_text_add(&detail, "%s", outcome->message[0] ? outcome->message : "no device");
    if (outcome->tried && !outcome->found && entry->remedy)
        ERGI_COPY_STRING(report.remedy, entry->remedy);
    return report;
}

static void add_hidden_devices(ergi_text *text, const ergi_registry *registry, const char *indent) {
    for (size_t i = 0; i < registry->devices.count; i++) {
        const erg_device *device = registry->devices.items[i];
        if (!device->hidden_by || !device->sensor || ergi_is_visible(device))
            continue;
        ergi_text_add(text, "%s%s hides ", indent, device->hidden_by);
        ergi_add_description(text, device);
        ergi_text_add(text, "\n");
    }
    if (registry->visibility_note[0])
        ergi_text_add(text, "%s%s\n", indent, registry->visibility_note);
}

static void add_integrated_gpus(ergi_text *text, const ergi_registry *registry) {
    for (size_t i = 0; i < registry->devices.count; i++) {
        const erg_device *device = registry->devices.items[i];
        if (!ergi_is_visible(device) || !ergi_yields_to_discrete_gpu(device))
            continue;
        ergi_text_add(text,
                      "  beside a discrete GPU, this integrated one counts only if selected: ");
        ergi_add_description(text, device);
        ergi_text_add(text, "\n");
    }
}

static void add_reports(ergi_text *text, ergi_registry *registry, erg_device_scope scope) {
    backend_entry entries[MAX_BACKENDS];
    size_t count = list_backends(scope, entries);
    pthread_mutex_lock(&registry->lock);
    for (size_t i = 0; i < count; i++) {
        erg_backend_report report = report_of(registry, &entries[i]);
        ergi_text_add(text, "  %s: %s%s%s\n", report.name, report.detail,
                      report.remedy[0] ? "; " : "", report.remedy);
    }
    if (scope != ERG_DEVICES_MEASURABLE_CPUS) {
        add_hidden_devices(text, registry, "  ");
        add_integrated_gpus(text, registry);
    }
    pthread_mutex_unlock(&registry->lock);
}

erg_status ergi_fail_with_reports(ergi_registry *registry, erg_device_scope scope,
                                  erg_status status, const char *summary) {
    char reports[MAX_BACKENDS * ERG_MESSAGE_SIZE];
    ergi_text text = ergi_text_start(reports, sizeof reports);
    add_reports(&text, registry, scope);
    if (text.length == 0)
        return ERGI_FAIL(status, "%s", summary);
    return ERGI_FAIL(status, "%s:\n%.*s", summary, (int)text.length - 1, reports);
}

size_t erg_backend_count(erg_device_scope scope) {
    backend_entry entries[MAX_BACKENDS];
    return list_backends(scope, entries);
}

erg_status erg_backend_get_report(erg_device_scope scope, size_t index,
                                  erg_backend_report *report) {
    ERGI_TRY(ERGI_SIZED_CHECK(report));
    backend_entry entries[MAX_BACKENDS];
    size_t count = list_backends(scope, entries);
    if (index >= count)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "there is no back end %zu: the scope has %zu",
                         index, count);
    ergi_registry *registry;
    ERGI_TRY(ergi_registry_acquire(&registry));
    ergi_prepare_scope(registry, scope);
    pthread_mutex_lock(&registry->lock);
    erg_backend_report ours = report_of(registry, &entries[index]);
    pthread_mutex_unlock(&registry->lock);
    ergi_registry_release(registry);
    return ERGI_SIZED_WRITE(report, &ours);
}

size_t erg_backends_describe(erg_device_scope scope, char *text, size_t capacity) {
    ergi_text lines = ergi_text_start(text, capacity);
    ergi_registry *registry;
    if (ergi_registry_acquire(&registry) == ERG_OK && ergi_prepare_scope(registry, scope) == ERG_OK)
        add_reports(&lines, registry, scope);
    else
        ergi_text_add(&lines, "  %s\n", erg_last_error());
    ergi_registry_release(registry);
    return lines.length;
}

static size_t describe_visibility(bool only_note, char *text, size_t capacity) {
    ergi_text lines = ergi_text_start(text, capacity);
    ergi_registry *registry;
    if (ergi_registry_acquire(&registry) != ERG_OK)
        return 0;
    ergi_learn_visibility(registry, ERGI_KNOWS_VISIBLE);
    pthread_mutex_lock(&registry->lock);
    if (only_note)
        ergi_text_add(&lines, "%s", registry->visibility_note);
    else
        add_hidden_devices(&lines, registry, "");
    pthread_mutex_unlock(&registry->lock);
    ergi_registry_release(registry);
    return lines.length;
}

size_t erg_hidden_devices_describe(char *text, size_t capacity) {
    return describe_visibility(false, text, capacity);
}

size_t erg_visibility_warning_describe(char *text, size_t capacity) {
    return describe_visibility(true, text, capacity);
}
