#include "core/devices.h"

#include "common/limits.h"
#include "common/text.h"
#include "core/message.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

/* After a call that had room for LIMIT_DEVICES. */
static erg_status keep_listed(erg_status status, cli_devices *devices) {
    if (status != ERG_OK)
        devices->count = 0;
    if (devices->count > LIMIT_DEVICES)
        exit(cli_fail("there are more devices than the limit of %d", LIMIT_DEVICES));
    return status;
}

erg_status cli_devices_list(erg_device_scope scope, cli_devices *devices) {
    devices->items = xalloc(LIMIT_DEVICES * sizeof(erg_device *));
    return keep_listed(erg_device_list(scope, devices->items, LIMIT_DEVICES, &devices->count),
                       devices);
}

erg_status cli_devices_rank(erg_bound bound, cli_devices *devices) {
    devices->items = xalloc(LIMIT_DEVICES * sizeof(erg_device *));
    return keep_listed(erg_device_rank(bound, devices->items, LIMIT_DEVICES, &devices->count),
                       devices);
}

erg_status cli_devices_find(const char *selectors, cli_devices *devices) {
    *devices = (cli_devices){0};
    char *list = text_format("%s", selectors), *rest = list;
    erg_status status = ERG_OK;
    while (rest && status == ERG_OK) {
        erg_device *device;
        status = erg_device_find(strsep(&rest, ","), &device);
        if (status == ERG_OK && !cli_devices_have(devices, device))
            cli_devices_add(devices, device);
        erg_device_release(device);
    }
    free(list);
    return status;
}

bool cli_devices_have(const cli_devices *devices, const erg_device *device) {
    for (size_t i = 0; i < devices->count; i++)
        if (erg_device_compare(devices->items[i], device) == 0)
            return true;
    return false;
}

void cli_devices_add(cli_devices *devices, erg_device *device) {
    devices->items = xresize(devices->items, devices->count + 1, sizeof(erg_device *));
    devices->items[devices->count++] = erg_device_retain(device);
}

void cli_devices_free(cli_devices *devices) {
    for (size_t i = 0; i < devices->count; i++)
        erg_device_release(devices->items[i]);
    free(devices->items);
}

erg_status cli_device_select(const char *selector, erg_device **device) {
    return selector ? erg_device_find(selector, device) : erg_device_default(device);
}

erg_device_identity cli_identity_of(erg_device *device) {
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    erg_device_get_identity(device, &identity);
    return identity;
}

bool cli_is_readable(erg_device *device) {
    double watts;
    return cli_identity_of(device).sensor[0] || erg_device_power(device, &watts) == ERG_OK;
}

bool cli_has_lost_devices(const erg_backend_report *report) {
    return report->status == ERG_ERROR_TIMEOUT ||
           (report->status != ERG_OK && report->device_count > 0);
}

bool cli_warn_if_unreadable(warning_list *warnings, erg_device *gpu) {
    erg_device_identity identity = cli_identity_of(gpu);
    if (cli_is_readable(gpu))
        return false;
    warnings_add(warnings, "gpu_unreadable", "GPU %s is left out of the total: %s",
                 device_short_id(&identity), erg_last_error());
    return true;
}

void cli_warn_of_unreadable_gpus(warning_list *warnings) {
    cli_devices gpus;
    cli_devices_list(ERG_DEVICES_UNREADABLE_GPUS, &gpus);
    for (size_t i = 0; i < gpus.count; i++)
        cli_warn_if_unreadable(warnings, gpus.items[i]);
    cli_devices_free(&gpus);
}

char *cli_describe_gpu_backends(void) {
    size_t length = erg_backends_describe(ERG_DEVICES_MEASURABLE_GPUS, NULL, 0);
    char *lines = xalloc(length + 1);
    /* That leaves no room for the last line feed. */
    erg_backends_describe(ERG_DEVICES_MEASURABLE_GPUS, lines, length);
    return lines;
}
