#include "devices/check.h"

#include "common/json.h"
#include "core/devices.h"
#include "core/interrupt.h"
#include "core/message.h"
#include "core/output.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/table.h"
#include "render/terminal.h"

#include <gpuerg/calibration.h>

#include <math.h>
#include <string.h>

enum { MOST_FINDINGS = 16 };

static void add_figure(text_table *table, const json_t *finding, const char *key) {
    double value = json_get_number(finding, key);
    if (isnan(value))
        text_table_add(table, "-");
    else if (strstr(json_get_string(finding, "name"), "_seconds"))
        text_table_add(table, "%s", spell_quantity_at(finding, key, "s").text);
    else
        text_table_add(table, "%.3g", value);
}

static void print_text(FILE *stream, const json_t *result) {
    static const text_column columns[] = {{"trait", ALIGN_LEFT},
                                          {"assumed", ALIGN_RIGHT},
                                          {"measured", ALIGN_RIGHT},
                                          {"±", ALIGN_RIGHT},
                                          {"verdict", ALIGN_LEFT}};
    const json_t *device = json_object_get(result, "device");
    terminal_print(stream, STYLE_BOLD, "%s\n", json_get_string(device, "name"));
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        text_table_add(&table, "%s", json_get_string(finding, "name"));
        add_figure(&table, finding, "assumed");
        add_figure(&table, finding, "measured");
        add_figure(&table, finding, "measured_error");
        text_table_add(&table, "%s", json_get_string(finding, "verdict"));
    }
    text_table_finish(&table, stream);
}

static void print_csv(FILE *stream, const json_t *result) {
    static const char *const columns[] = {"name",           "assumed", "measured",
                                          "measured_error", "verdict", NULL};
    csv_table(stream, columns, json_object_get(result, "findings"));
}

static json_t *result_of(erg_device *device, const erg_sensor_finding *findings, size_t count) {
    json_t *result = json_result_create();
    erg_device_identity identity = cli_identity_of(device);
    json_set_identity(json_set_object(result, "device"), &identity);
    json_t *list = json_set_array(result, "findings");
    bool differs = false;
    for (const erg_sensor_finding *it = findings; it < findings + count; it++) {
        json_t *entry = json_append_object(list);
        json_set_string(entry, "name", it->name);
        json_set_number(entry, "assumed", it->assumed);
        json_set_number(entry, "measured", it->measured);
        json_set_number(entry, "measured_error", it->error);
        json_set_string(entry, "verdict",
                        it->differs           ? "differs"
                        : isnan(it->measured) ? "unknown"
                                              : "agrees");
        differs |= it->differs;
    }
    if (differs)
        json_warn(result, "sensor_differs",
                  "the sensor does not behave as gpuerg assumes; `gpuerg calibrate` corrects a "
                  "period or a lag, and --record FILE saves the readings for a bug report");
    return result;
}

static bool show_progress(const char *stage, void *user) {
    (void)user;
    terminal_progress("Checking the sensor: %s", stage);
    return !cli_was_interrupted();
}

int cli_check_sensor(const cli_arguments *arguments, const cli_check_request *request) {
    erg_device *device;
    if ((arguments->device ? erg_device_find(arguments->device, &device)
                           : erg_device_default(&device)) != ERG_OK)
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
        const json_views views = {.text = print_text, .csv = print_csv};
        int written = cli_output_write(arguments, &views, result_of(device, findings, count));
        status = status == CLI_EXIT_OK ? written : status;
    }
    erg_device_release(device);
    return status;
}
