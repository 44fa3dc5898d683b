#include "render/result.h"

#include "common/json.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/exports.h"
#include "render/html/enrich.h"
#include "render/record.h"
#include "render/result_metrics.h"
#include "render/result_text.h"
#include "store/saved_result.h"

#include <string.h>

static void set_row(json_t *object, const energy_result *result, table_id id,
                    const energy_row *row) {
    field_spec tag = table_tag_field(id);
    if (tag.key)
        json_set_field(object, &tag, row);
    unsigned shape = result_row_shape(result, id);
    json_set_record(object, &row_type, shape, row);
    if (shape & IN_COUNTED) {
        json_set_number(object, "joules_per_unit", row->energy.joules / row_work(row));
        json_set_number(object, "joules_per_unit_error", row->energy.joules_error / row_work(row));
    }
}

static void set_result(json_t *root, const void *shown) {
    const energy_result *result = ((const shown_result *)shown)->result;
    json_t *objects[TABLE_COUNT] = {[TABLE_TOTAL] = root}; /* of the tables with one row */
    json_set_record(root, &metadata_type, result->shape, &result->metadata);
    FOR_TABLES (id) {
        const table_spec *spec = &table_specs[id];
        const row_table *table = &result->tables[id];
        json_t *parent = objects[spec->parent];
        if (!parent || (table->count == 0 && !(spec->shown_in & result->shape)))
            continue;
        if (!spec->is_single) {
            json_t *rows = json_set_array(parent, spec->key);
            FOR_ROWS (row, table)
                set_row(json_append_object(rows), result, id, row);
        } else if (table->count > 0) {
            objects[id] = spec->key ? json_set_object(parent, spec->key) : root;
            set_row(objects[id], result, id, table->rows);
        } else {
            json_object_set_new(parent, spec->key, json_null());
        }
    }
    json_set_record(root, &result_type, result->shape, result);
}

static void set_page(json_t *root, const void *subject) {
    const shown_result *shown = subject;
    set_result(root, shown);
    if (shown->recording)
        html_enrich(root, shown->result, shown->recording, shown->summary, shown->profile);
}

static void print_text(FILE *stream, const void *shown) {
    render_result_text(stream, ((const shown_result *)shown)->result);
}

#define WORK_COLUMNS "work_count", "work_unit", "joules_per_unit", "joules_per_unit_error"

/* Runs, profiles and jobs have the same columns, so their files can be read alike. */
/* clang-format off */
static const char *const columns[] = {
    "scope", "name", "label", "unique_id", "pci", "host", CSV_ENERGY_COLUMNS, "count",
    "co2_grams", "co2_grams_per_kwh", "co2_source", "pue", "cost", "exit_code",
    "joules_deviation", "joules_mean_error",
    "calls", "share", "grid", "block", "registers", "shared_bytes", "occupancy", "limiters",
    "bytes", "replay_watts", "closure", "symbol", "warnings",
    "kernel_joules", "kernel_seconds", WORK_COLUMNS, "step_joules", "inputs", "location",
    "backward_share",
    "traced_share", "extrapolated_calls", "extrapolated_joules", "extrapolated_joules_error",
    "remembered_share", "board_joules", NULL};
static const char *const benchmark_columns[] = {
    "kernel", "name", "unique_id", "pci", "framework", CSV_ENERGY_COLUMNS, "launches",
    "seconds_error", "min_seconds", "max_seconds", "flops_per_second", "flops_per_joule",
    "bytes_per_second", "bytes_per_joule", "warnings", "label", WORK_COLUMNS, NULL};
/* clang-format on */

static void print_csv(FILE *stream, json_t *root, const void *shown) {
    const energy_result *result = ((const shown_result *)shown)->result;
    if (result->shape & IN_BENCHMARK) {
        json_object_update_missing(root, json_object_get(root, "device"));
        csv_table(stream, benchmark_columns, root);
        return;
    }
    csv_header(stream, columns);
    FOR_TABLES (id) {
        const table_spec *spec = &table_specs[id];
        /* These split the same work anew. */
        bool is_regrouping = spec->shape & IN_WORK && id != TABLE_KERNELS;
        if (spec->scope && (!is_regrouping || strcmp(spec->scope, result->grouping) == 0))
            csv_scope(stream, columns, spec->scope, saved_result_table(root, id));
    }
}

bool render_result(FILE *stream, output_format format, const void *subject) {
    const shown_result *shown = subject;
    const energy_result *result = shown->result;
    if (format == FORMAT_PPROF)
        return render_pprof(stream, shown->profile, result);
    if (format & EXPORT_FORMATS)
        return (format == FORMAT_FOLDED ? render_folded : render_trace)(stream, shown->profile);
    if (format == FORMAT_PROM) {
        render_result_metrics(stream, result);
        return true;
    }
    const result_views views = {print_text, format == FORMAT_HTML ? set_page : set_result,
                                .from_json = print_csv};
    return render_views(stream, format, &views, shown, result->warnings);
}
