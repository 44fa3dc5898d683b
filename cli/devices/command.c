/* gpuerg devices: what is here, and how each device's energy is known. */
#include "commands.h"
#include "common/arena.h"
#include "core/output.h"
#include "devices/check.h"
#include "devices/inquiry.h"
#include "devices/warm_up.h"
#include "render/devices.h"

#include <gpuerg/gpuerg.h>
#include <gpuerg_private.h>

#include <string.h>

/* A driver that is installed but broken is worth a warning; one that is absent is not. */
static bool is_fault(const erg_backend_report *report) {
    if (report->status == ERG_ERROR_NO_LIBRARY)
        return !strstr(report->detail, "No such file");
    return report->status != ERG_OK && report->status != ERG_ERROR_NO_DEVICE &&
           report->status != ERG_ERROR_NO_SENSOR &&
           report->status != ERG_ERROR_UNSUPPORTED_PLATFORM;
}

static void add_backends(device_listing *listing, bool verbose) {
    listing->backend_count = erg_backend_count(ERG_DEVICES_ALL);
    erg_backend_report *reports = arena_keep(xalloc(listing->backend_count * sizeof *reports));
    for (size_t i = 0; i < listing->backend_count; i++) {
        reports[i] = ERG_INIT(erg_backend_report);
        if (erg_backend_get_report(ERG_DEVICES_ALL, i, &reports[i]) != ERG_OK)
            listing->backend_count = i;
        else if (is_fault(&reports[i]))
            warnings_add(&listing->warnings, "backend_failed", "%s: %s", reports[i].name,
                         reports[i].detail);
    }
    listing->backends = verbose ? reports : NULL;
}

static const char *describe_hidden(void) {
    size_t length = erg_hidden_devices_describe(NULL, 0);
    char *text = arena_keep(xalloc(length + 1));
    erg_hidden_devices_describe(text, length + 1);
    return text;
}

static int report(const cli_arguments *arguments, const cli_devices *all, const cli_devices *only,
                  bool verbose) {
    device_listing listing = {0};
    int status = cli_inquire_devices(&listing, all, only);
    if (status != CLI_EXIT_OK)
        return status;
    listing.hidden = describe_hidden();
    add_backends(&listing, verbose || all->count == 0);
    return cli_output(arguments, render_devices, &listing);
}

static int run(int argc, char **argv) {
    bool verbose = false;
    bool checks = false;
    cli_check_request check = {0};
    const cli_option options[] = {
        {"verbose", 'v', NULL, "show every detail, and what each back end loaded or why not",
         cli_parse_flag, &verbose},
        {"check", 0, NULL, "load a board for under 20 s, and test what is assumed of its sensor",
         cli_parse_flag, &checks},
        {"record", 0, "FILE", "with --check: save the readings, for a bug report", cli_parse_string,
         &check.record_path},
        {"force", 0, NULL, "with --check: check a busy board too", cli_parse_flag, &check.forces},
        {0},
    };
    cli_arguments arguments = cli_parse_arguments(&cli_devices_command, options, argc, argv);
    if (arguments.operand_count)
        return cli_usage_error("unexpected argument '%s'; select a device with --device",
                               arguments.operands[0]);
    if (!checks && (check.record_path || check.forces))
        return cli_usage_error("--record and --force go with --check");
    int status = cli_output_check(&arguments);
    if (status != CLI_EXIT_OK)
        return status;
    if (checks)
        return cli_check_sensor(&arguments, &check);

    cli_warm_up warm_up;
    cli_warm_up_start(&warm_up);
    cli_devices all;
    cli_devices only = {0};
    if (cli_devices_list(ERG_DEVICES_ALL, &all) != ERG_OK ||
        (arguments.device && cli_devices_find(arguments.device, &only) != ERG_OK))
        status = cli_library_failure();
    else
        status = report(&arguments, &all, &only, verbose);
    cli_warm_up_finish(&warm_up);
    cli_devices_free(&only);
    cli_devices_free(&all);
    return status;
}

const cli_command cli_devices_command = {
    .name = "devices",
    .summary = "list the devices, and how each one's energy is known",
    .usage = "[OPTIONS]",
    .details = "--device, here and in every other command, takes an index from this list, a UUID\n"
               "or its start, a PCI address, a vendor or part of a name.\n",
    .run = run,
};
