#include "render/sensor_check.h"

#include "common/json.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/table.h"
#include "render/terminal.h"

#include <math.h>
#include <string.h>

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

const json_views sensor_check_views = {.text = print_text, .csv = print_csv};

json_t *json_of_sensor_check(const erg_device_identity *identity,
                             const erg_sensor_finding *findings, size_t count) {
    json_t *result = json_result_create();
    json_set_identity(json_set_object(result, "device"), identity);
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
