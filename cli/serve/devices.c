#include "serve/devices.h"

#include "core/message.h"

#include <gpuerg_private.h>

#include <stdlib.h>

/* erg_last_error() says why not. */
static bool add_if_readable(cli_devices *served, erg_device *device) {
    if (!cli_is_readable(device))
        return false;
    if (!cli_devices_have(served, erg_device_board(device)))
        cli_devices_add(served, erg_device_board(device));
    return true;
}

static int add_scope(cli_devices *served, erg_device_scope scope) {
    cli_devices found;
    int status = cli_devices_list(scope, &found) == ERG_OK ? CLI_EXIT_OK : cli_library_failure();
    bool has_noted = false;
    for (size_t i = 0; i < found.count; i++) {
        if (!add_if_readable(served, found.items[i]) && !has_noted) {
            cli_note("a device is left out: %s", erg_last_error());
            has_noted = true;
        }
    }
    cli_devices_free(&found);
    return status;
}

static void note_missing_gpus(size_t found) {
    bool has_lost_one = false;
    erg_backend_report report = ERG_INIT(erg_backend_report);
    for (size_t i = 0; erg_backend_get_report(ERG_DEVICES_MEASURABLE_GPUS, i, &report) == ERG_OK;
         i++)
        has_lost_one |= cli_has_lost_devices(&report);
    if (found && !has_lost_one)
        return;
    char *lines = cli_describe_gpu_backends();
    cli_note("%s:\n%s", found ? "a GPU is left out" : "no GPU with a readable sensor is visible",
             lines);
    free(lines);
}

static void note_unreadable_gpus(void) {
    warning_list warnings = {0};
    cli_warn_of_unreadable_gpus(&warnings);
    for (size_t i = 0; i < warnings.count; i++)
        cli_note("%s", warnings.items[i].message);
}

static int add_selected(cli_devices *served, const char *selectors) {
    cli_devices found;
    bool is_whole = cli_devices_find(selectors, &found) == ERG_OK;
    for (size_t i = 0; is_whole && i < found.count; i++)
        is_whole = add_if_readable(served, found.items[i]);
    int status = is_whole ? CLI_EXIT_OK : cli_library_failure();
    cli_devices_free(&found);
    return status;
}

int cli_served_find(cli_devices *served, const char *selector) {
    if (selector)
        return add_selected(served, selector);
    int status = add_scope(served, ERG_DEVICES_MEASURABLE_GPUS);
    if (status != CLI_EXIT_OK)
        return status;
    note_missing_gpus(served->count);
    note_unreadable_gpus();
    status = add_scope(served, ERG_DEVICES_MEASURABLE_CPUS);
    return status == CLI_EXIT_OK && !served->count ? cli_fail("there is nothing to measure")
                                                   : status;
}
