#include "render/sensor_check.h"

#include "common/json.h"
#include "render/energy.h"
#include "render/table.h"
#include "render/terminal.h"

#include <math.h>
#include <string.h>

static const char *verdict_of(const erg_sensor_finding *finding) {
    return finding->differs ? "differs" : isnan(finding->measured) ? "unknown" : "agrees";
}

static void add_figure(text_table *table, const erg_sensor_finding *finding, double value) {
    if (!isfinite(value))
        text_table_add(table, "-");
    else if (strstr(finding->name, "_seconds"))
        text_table_add(table, "%s", spell_quantity(value, "s").text);
    else
        text_table_add(table, "%.3g", value);
}

static void print_text(FILE *stream, const void *subject) {
    const sensor_check *check = subject;
    static const text_column columns[] = {{"trait", ALIGN_LEFT},
                                          {"assumed", ALIGN_RIGHT},
                                          {"measured", ALIGN_RIGHT},
                                          {"±", ALIGN_RIGHT},
                                          {"verdict", ALIGN_LEFT}};
    terminal_print(stream, STYLE_BOLD, "%s\n", check->device.name);
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (const erg_sensor_finding *it = check->findings; it < check->findings + check->count;
         it++) {
        text_table_add(&table, "%s", it->name);
        add_figure(&table, it, it->assumed);
        add_figure(&table, it, it->measured);
        add_figure(&table, it, it->error);
        text_table_add(&table, "%s", verdict_of(it));
    }
    text_table_finish(&table, stream);
}

static void set_check(json_t *result, const void *subject) {
    const sensor_check *check = subject;
    json_set_identity(json_set_object(result, "device"), &check->device);
    json_t *list = json_set_array(result, "findings");
    for (const erg_sensor_finding *it = check->findings; it < check->findings + check->count;
         it++) {
        json_t *entry = json_append_object(list);
        json_set_string(entry, "name", it->name);
        json_set_number(entry, "assumed", it->assumed);
        json_set_number(entry, "measured", it->measured);
        json_set_number(entry, "measured_error", it->error);
        json_set_string(entry, "verdict", verdict_of(it));
    }
}

bool render_sensor_check(FILE *stream, output_format format, const void *subject) {
    static const char *const columns[] = {"name",           "assumed", "measured",
                                          "measured_error", "verdict", NULL};
    const sensor_check *check = subject;
    warning_list warnings = {0};
    for (size_t i = 0; i < check->count; i++)
        if (check->findings[i].differs)
            warnings_add(
                &warnings, "sensor_differs",
                "the sensor does not behave as gpuerg assumes; `gpuerg calibrate` corrects a "
                "period or a lag, and --record FILE saves the readings for a bug report");
    const result_views views = {print_text, set_check, "findings", .columns = columns};
    return render_views(stream, format, &views, check, warnings);
}
