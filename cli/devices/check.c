#include "devices/check.h"

#include "core/devices.h"
#include "core/interrupt.h"
#include "core/message.h"
#include "core/output.h"
#include "render/sensor_check.h"
#include "render/terminal.h"

#include <gpuerg/calibration.h>

enum { MOST_FINDINGS = 16 };

static bool show_progress(const char *stage, void *user) {
    (void)user;
    terminal_progress("Checking the sensor: %s", stage);
    return !cli_was_interrupted();
}

int cli_check_sensor(const cli_arguments *arguments, const cli_check_request *request) {
    erg_device *device;
    if (cli_device_select(arguments->device, &device) != ERG_OK)
        return cli_library_failure();
    erg_calibration_options options = ERG_INIT(erg_calibration_options);
    options.force = request->forces;
    options.progress = show_progress;
    erg_sensor_finding findings[MOST_FINDINGS];
    size_t count;
    cli_catch_interrupts();
    erg_status checked = erg_device_check_sensor(device, &options, request->record_path, findings,
                                                 MOST_FINDINGS, &count);
    terminal_progress_clear();
    int status = checked == ERG_OK ? CLI_EXIT_OK : cli_library_failure();
    if (count) {
        int written = cli_output(arguments, render_sensor_check,
                                 &(sensor_check){cli_identity_of(device), findings, count});
        status = status == CLI_EXIT_OK ? written : status;
    }
    erg_device_release(device);
    return status;
}
