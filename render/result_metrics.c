#include "render/result_metrics.h"

#include "render/metric_labels.h"

#include <stdlib.h>

typedef enum { JOULES, ERROR, SECONDS, COVERAGE, WORK, PER_UNIT, FIGURE_COUNT } figure;

static const struct {
    const char *name, *help;
} figures[FIGURE_COUNT] = {
    [JOULES] = {"energy_joules", "The energy"},
    [ERROR] = {"energy_error_joules", "Half the 95% interval of the energy"},
    [SECONDS] = {"duration_seconds", "The time"},
    [COVERAGE] = {"coverage_ratio", "The measured part of the time"},
    [WORK] = {"work", "The units of work"},
    [PER_UNIT] = {"unit_energy_joules", "The energy per unit of work"},
};

static double figure_of(const energy_row *row, figure which) {
    const erg_energy *energy = &row->energy;
    const double values[FIGURE_COUNT] = {energy->joules,  energy->joules_error,
                                         energy->seconds, energy->coverage,
                                         row_work(row),   energy->joules / row_work(row)};
    return values[which];
}

/* Each table has names of its own, since a sum over several would count energy twice. */
static void write_table(FILE *stream, const energy_result *result, table_id id, const char *scope,
                        const char *subject) {
    bool is_benchmark = result->shape & IN_BENCHMARK;
    for (figure which = 0; which < FIGURE_COUNT; which++) {
        bool has_heading = false;
        FOR_ROWS (row, &result->tables[id]) {
            if (!isfinite(figure_of(row, which)))
                continue;
            const char *name = figures[which].name;
            if (!has_heading)
                fprintf(stream, "# HELP gpuerg_%s_%s %s of %s.\n# TYPE gpuerg_%s_%s gauge\n", scope,
                        name, figures[which].help, subject, scope, name);
            has_heading = true;
            const metric_label labels[] = {
                {"label", is_benchmark ? result->benchmark.label : row->tags[TAG_REGION]},
                {"kernel", is_benchmark ? result->benchmark.kernel : ""},
                {"host", id != TABLE_REGIONS ? "" : row->tags[TAG_HOST]},
                {"hw_id", id != TABLE_REGIONS ? "" : row->tags[TAG_DEVICE]},
                {"unit", isnan(row_work(row)) ? "" : row->work_unit}};
            char *text = metric_labels_known(labels, COUNT_OF(labels));
            fprintf(stream, "gpuerg_%s_%s{%s} %.14g\n", scope, name, text, figure_of(row, which));
            free(text);
        }
    }
}

static void write_warnings(FILE *stream, warning_list warnings) {
    if (warnings.count > 0)
        fputs("# HELP gpuerg_result_warning A warning about these figures.\n"
              "# TYPE gpuerg_result_warning gauge\n",
              stream);
    for (size_t i = 0; i < warnings.count; i++) {
        const char *code = warnings.items[i].code;
        if (warnings_find((warning_list){.items = warnings.items, .count = i}, code))
            continue;
        char *text = metric_labels_known(&(metric_label){"code", code}, 1);
        fprintf(stream, "gpuerg_result_warning{%s} 1\n", text);
        free(text);
    }
}

void render_result_metrics(FILE *stream, const energy_result *result) {
    if (result->shape & IN_BENCHMARK)
        write_table(stream, result, TABLE_TOTAL, "bench", "one launch or call");
    else
        write_table(stream, result, TABLE_TOTAL, "run", "the whole run");
    write_table(stream, result, TABLE_STEP, "step", "one steady step");
    write_table(stream, result, TABLE_REGIONS, "region", "a label's regions on a GPU");
    write_warnings(stream, result->warnings);
}
