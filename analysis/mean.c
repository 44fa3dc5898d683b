#include "analysis/mean.h"

#include "analysis/causes.h"
#include "analysis/rows.h"
#include "analysis/stages.h"
#include "analysis/statistics.h"

#include <math.h>

static void divide_amounts(energy_row *row, double runs) {
    energy_divide(&row->energy, runs);
    FOR_FIELDS (field, &row_type) {
        if (field->rule == TAKE_SUM && field->type == FIELD_NUMBER)
            FIELD_AT(double, row, field) /= runs;
        else if (field->rule == TAKE_SUM && FIELD_AT(int64_t, row, field) > 0)
            FIELD_AT(int64_t, row, field) = llround((double)FIELD_AT(int64_t, row, field) / runs);
    }
}

/* A run without the row counts as 0, and one that does not know its energy leaves it unknown. */
static energy_row mean_of(const energy_row *rows, size_t count, const void *run_count) {
    double runs = (double)*(const size_t *)run_count;
    energy_row mean = rows_add(rows, count, IN_TURN);
    divide_amounts(&mean, runs);
    double squares = (runs - (double)count) * pow(mean.energy.joules, 2), variance = 0;
    for (size_t i = 0; i < count; i++) {
        squares += pow(rows[i].energy.joules - mean.energy.joules, 2);
        variance += pow(rows[i].energy.joules_error, 2) / runs;
    }
    if (isnan(squares))
        mean.energy = unknown_energy(mean.energy.seconds);
    causes_rescale(&mean);
    mean.energy.joules_error = sqrt(variance);
    mean.joules_deviation = runs > 1 ? sqrt(squares / (runs - 1)) : NAN;
    run_sample sample = sample_of(&mean, runs);
    mean.joules_own_deviation = sample_own_deviation(&sample);
    mean.joules_mean_error = runs > 1 ? sample_mean_error(&sample) : NAN;
    return mean;
}

energy_result mean_result(const energy_result *runs, size_t count) {
    energy_result mean = runs[0];
    mean.shape |= IN_MEAN;
    bool has_step = true;
    for (size_t i = 0; i < count; i++)
        has_step &= stages_match(&runs[0], &runs[i]);
    FOR_TABLES (id) {
        row_table *table = &mean.tables[id];
        *table = (row_table){0};
        for (size_t i = 0; i < count && (has_step || !(table_specs[id].shape & IN_STAGE)); i++)
            table_add_all(table, &runs[i].tables[id]);
        table_group(table, table_specs[id].is_single ? 0 : ALL_TAGS, mean_of, &count);
        FOR_ROWS (row, table)
            row->step_joules = has_step ? row->step_joules : NAN;
        if (table_specs[id].heading)
            table_sort(table);
    }
    for (size_t i = 0; i < count; i++) {
        table_add(&mean.tables[TABLE_RUNS], result_total(&runs[i]))->warnings = runs[i].warnings;
        warnings_add_new(&mean.warnings, runs[i].warnings);
    }
    return mean;
}
