#include "analysis/compare.h"

#include "analysis/fairness.h"
#include "analysis/rows.h"
#include "analysis/stages.h"
#include "analysis/statistics.h"
#include "common/arena.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static run_sample sample_at(const result_comparison *comparison, const row_change *change,
                            int side) {
    return sample_of(change->sides[side], (double)comparison->run_counts[side]);
}

static const energy_row *side_of(const result_comparison *comparison, const energy_row *row) {
    energy_row *side = row ? arena_copy(row, sizeof *row) : NULL;
    if (side && comparison->is_above_idle)
        side->energy.joules = side->energy.dynamic_joules;
    return side;
}

static row_change change_of(const result_comparison *comparison, const energy_row *a,
                            const energy_row *b) {
    a = side_of(comparison, a);
    b = side_of(comparison, b);
    row_change change = {{a, b},
                         NAN,
                         NAN,
                         (b ? b->energy.joules : 0) - (a ? a->energy.joules : 0),
                         NAN,
                         "",
                         a ? "removed" : "added"};
    if (!a || !b)
        return change;
    run_sample first = sample_at(comparison, &change, 0),
               second = sample_at(comparison, &change, 1);
    double scale = strcmp(a->work_unit, b->work_unit) == 0 ? row_work(a) / row_work(b) : NAN;
    change.unit = isnan(scale) ? "" : a->work_unit;
    scale = isnan(scale) ? 1 : scale;
    change.ratio = scale * second.mean / first.mean;
    change.ratio_error = scale * sample_ratio_error(&first, &second);
    change.seconds_ratio = scale * b->energy.seconds / a->energy.seconds;
    change.change = !isfinite(change.ratio) || !isfinite(change.ratio_error) ? "unknown"
                    : change.ratio - 1 > change.ratio_error                  ? "more"
                    : 1 - change.ratio > change.ratio_error                  ? "less"
                                                                             : "within_noise";
    return change;
}

const char *change_name(const row_change *change, table_id table) {
    const energy_row *row = change_row(change);
    return *row->name ? row->name : row->tags[table_specs[table].tag];
}

static int by_tag(const void *a, const void *b, void *tag) {
    return strcmp(((const energy_row *)a)->tags[*(row_tag *)tag],
                  ((const energy_row *)b)->tags[*(row_tag *)tag]);
}

static int by_falling_change(const void *a, const void *b, void *table) {
    double left = fmax(fabs(((const row_change *)a)->joules_change), -1);
    double right = fmax(fabs(((const row_change *)b)->joules_change), -1);
    if (left != right)
        return left > right ? -1 : 1;
    return strcmp(change_name(a, *(table_id *)table), change_name(b, *(table_id *)table));
}

/* Rows are matched by the table's tag, whatever their device or launch configuration. */
static change_list compare_table(const result_comparison *comparison,
                                 const energy_result results[2], table_id id) {
    row_tag tag = table_specs[id].tag;
    row_table sides[2] = {{0}, {0}};
    for (int side = 0; side < 2; side++) {
        table_add_all(&sides[side], &results[side].tables[id]);
        table_group(&sides[side], TAG_BIT(tag), NULL, NULL);
        qsort_r(sides[side].rows, sides[side].count, sizeof(energy_row), by_tag, &tag);
    }
    change_list changes = {
        arena_keep(xresize(NULL, sides[0].count + sides[1].count, sizeof(row_change))), 0};
    for (size_t a = 0, b = 0; a < sides[0].count || b < sides[1].count;) {
        int order = a == sides[0].count   ? 1
                    : b == sides[1].count ? -1
                                          : by_tag(&sides[0].rows[a], &sides[1].rows[b], &tag);
        changes.items[changes.count++] =
            change_of(comparison, order <= 0 ? &sides[0].rows[a] : NULL,
                      order >= 0 ? &sides[1].rows[b] : NULL);
        a += order <= 0;
        b += order >= 0;
    }
    qsort_r(changes.items, changes.count, sizeof(row_change), by_falling_change, &id);
    free(sides[0].rows);
    free(sides[1].rows);
    return changes;
}

static void compare_tables(result_comparison *comparison, const energy_result results[2]) {
    FOR_TABLES (id) {
        bool has_a = results[0].tables[id].count > 0, has_b = results[1].tables[id].count > 0;
        if (table_specs[id].heading && has_a && has_b)
            comparison->tables[id] = compare_table(comparison, results, id);
        else if (table_specs[id].heading && (has_a || has_b))
            warnings_add(&comparison->warnings, "table_missing",
                         "only %c has %s, so they are not compared", 'A' + has_b,
                         table_specs[id].key);
    }
}

static void pass_warnings_on(warning_list *warnings, const energy_result *result, int side) {
    for (size_t i = 0; i < result->warnings.count; i++) {
        const warning_entry *warning = &result->warnings.items[i];
        /* Neither processors nor carbon are compared. */
        if (strcmp(warning->code, "cpu_unreadable") != 0 && !strstr(warning->code, "carbon_"))
            warnings_add(warnings, warning->code, "%c: %s", 'A' + side, warning->message);
    }
}

static void warn_about_noise(result_comparison *comparison) {
    warning_list *warnings = &comparison->warnings;
    bool a_is_single = isnan(sample_at(comparison, &comparison->total, 0).deviation);
    bool b_is_single = isnan(sample_at(comparison, &comparison->total, 1).deviation);
    double error = comparison->total.ratio_error;
    if (comparison->uses_step && comparison->step.ratio_error > error)
        error = comparison->step.ratio_error;
    comparison->spread_known = !a_is_single && !b_is_single;
    if (a_is_single && b_is_single)
        warnings_add(
            warnings, "spread_unknown",
            "the spread between runs is unknown, and the ± holds the measuring error alone; the "
            "same work can draw 2 to 5%% more on a warm chip than on a cold one; `gpuerg run "
            "--runs 5` measures the spread");
    else if (a_is_single || b_is_single)
        warnings_add(warnings, "spread_unknown",
                     "%c is a single run, so its spread is unknown and taken to be %c's",
                     'A' + b_is_single, 'A' + a_is_single);
    if (isnan(error))
        warnings_add(
            warnings, "error_unknown",
            "a result has no error, so the noise is unknown and --max-increase alone decides");
    if (error > comparison->max_increase && comparison->max_increase > 0)
        warnings_add(
            warnings, "too_noisy",
            "the noise, %.1f%%, is above --max-increase, so an increase up to that passes; "
            "use more or longer runs",
            100 * error);
}

/* A program that repeats its step more often may do more work, or the same in smaller steps. */
static void compare_steps(result_comparison *comparison, const energy_result results[2]) {
    const energy_row *a = result_row(&results[0], TABLE_STEP);
    const energy_row *b = result_row(&results[1], TABLE_STEP);
    if (!a || !b)
        return;
    comparison->step = change_of(comparison, a, b);
    comparison->uses_step = stages_match(&results[0], &results[1]);
    if (!comparison->uses_step)
        warnings_add(&comparison->warnings, "steps_differ",
                     "A repeats its step %" PRId64 " times and B %" PRId64
                     " times, so a step may not be the same work in both; the total alone counts",
                     a->repeats, b->repeats);
}

static bool has_risen(const row_change *change, double max_increase) {
    return change->ratio - 1 > fmax(max_increase, change->ratio_error);
}

static const char *unit_of(const energy_result *result) {
    if (result->shape & IN_BENCHMARK && (!*result->unit || strcmp(result->unit, "call") == 0))
        return "launch";
    return *result->unit ? result->unit : "whole program";
}

/* A program's part of the idle power depends on its company, and so does its time. Returns why the
 * results cannot be compared, or "". */
static const char *choose_measure(result_comparison *comparison, const energy_result results[2]) {
    const erg_energy *a = &result_total(&results[0])->energy,
                     *b = &result_total(&results[1])->energy;
    if (!energy_is_shared(a) && !energy_is_shared(b))
        return "";
    comparison->is_above_idle = a->dynamic_joules > 0 && b->dynamic_joules > 0;
    const char *message =
        comparison->is_above_idle
            ? "a run shared its board, so the figures are the energy above idle"
            : "a run shared its board, and the energy above idle is not known of both, so the "
              "ratio depends on their neighbours";
    warnings_add(&comparison->warnings, "board_shared", "%s", message);
    return comparison->is_above_idle ? "" : message;
}

char *compare_results(const energy_result results[2], const char *const files[2],
                      double max_increase, result_comparison *comparison) {
    *comparison = (result_comparison){.files = {files[0], files[1]}, .max_increase = max_increase};
    for (int side = 0; side < 2; side++) {
        size_t runs = results[side].tables[TABLE_RUNS].count;
        comparison->run_counts[side] = runs ? (int64_t)runs : 1;
        if (!(result_total(&results[side])->energy.joules > 0))
            return text_format("%s has no energy to compare; its warnings say why", files[side]);
    }
    if (strcmp(unit_of(&results[0]), unit_of(&results[1])) != 0)
        return text_format("one result is of a %s and the other of a %s", unit_of(&results[0]),
                           unit_of(&results[1]));
    const char *first = result_total(&results[0])->work_unit;
    const char *second = result_total(&results[1])->work_unit;
    if (*first && *second && strcmp(first, second) != 0)
        return text_format("one result counts its work by the %s and the other by the %s", first,
                           second);
    const char *unfairness = choose_measure(comparison, results);
    comparison->total = change_of(comparison, result_total(&results[0]), result_total(&results[1]));
    comparison->unfairness = find_unfairness(results, &comparison->warnings);
    comparison->unfairness = *comparison->unfairness ? comparison->unfairness : unfairness;
    compare_steps(comparison, results);
    /* Neither may hide the other: a long start-up dilutes the step, and the step leaves it out. */
    bool is_worse = has_risen(&comparison->total, max_increase) ||
                    (comparison->uses_step && has_risen(&comparison->step, max_increase));
    comparison->verdict = isnan(max_increase)       ? GATE_OFF
                          : *comparison->unfairness ? GATE_UNFAIR
                          : is_worse                ? GATE_REGRESSION
                                                    : GATE_PASSED;
    warn_about_noise(comparison);
    compare_tables(comparison, results);
    for (int side = 0; side < 2; side++)
        pass_warnings_on(&comparison->warnings, &results[side], side);
    return NULL;
}
