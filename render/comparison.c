#include "render/comparison.h"

#include "analysis/names.h"
#include "common/arena.h"
#include "common/json.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/record.h"
#include "render/table.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_ROWS = 30, SHOWN_NAME_BYTES = 70, FIGURES = 4 };

static short_text spell_side(const energy_row *side) {
    return side ? spell_energy(&side->energy) : (short_text){"-"};
}

static short_text spell_ratio(const row_change *row) {
    short_text phrase = {"-"};
    if (isfinite(row->ratio))
        snprintf(phrase.text, sizeof phrase.text,
                 isfinite(row->ratio_error) ? "%.3f ± %.3f" : "%.3f", row->ratio, row->ratio_error);
    return phrase;
}

static short_text spell_change(const row_change *row) {
    short_text phrase;
    if (strcmp(row->change, "more") == 0 || strcmp(row->change, "less") == 0)
        snprintf(phrase.text, sizeof phrase.text, "%.1f%% %s", fabs(100 * (row->ratio - 1)),
                 row->change);
    else
        snprintf(phrase.text, sizeof phrase.text, "%s",
                 strcmp(row->change, "within_noise") == 0 ? "within the noise" : row->change);
    return phrase;
}

static void spell_figures(const row_change *row, short_text figures[FIGURES]) {
    for (int side = 0; side < 2; side++) {
        figures[side] = spell_side(row->sides[side]);
        if (*row->unit)
            snprintf(figures[side].text, sizeof figures[side].text, "%s",
                     spell_per_unit(row->sides[side]));
    }
    figures[2] = spell_ratio(row);
    figures[3] = spell_change(row);
}

/* "5.02 J ± 140 mJ in 2.1 s, one run" */
static const char *spell_total(const result_comparison *comparison, int side) {
    const energy_row *total = comparison->total.sides[side];
    int64_t runs = comparison->run_counts[side];
    return intern_own(text_format(
        runs > 1 ? "%s%s in %s, mean of %" PRId64 " runs with σ %s" : "%s%s in %s, one run",
        spell_energy(&total->energy).text, comparison->is_above_idle ? " above idle" : "",
        spell_quantity(total->energy.seconds, "s").text, runs,
        spell_quantity(total->joules_deviation, "J").text));
}

/* "0.540 ± 0.011, 46.0% less" */
static const char *spell_outcome(const row_change *change) {
    return intern_own(text_format("%s, %s", spell_ratio(change).text, spell_change(change).text));
}

static const char *spell_steps(const row_change *step) {
    return intern_own(text_format("%s in %s, then %s in %s", spell_side(step->sides[0]).text,
                                  spell_quantity(step->sides[0]->energy.seconds, "s").text,
                                  spell_side(step->sides[1]).text,
                                  spell_quantity(step->sides[1]->energy.seconds, "s").text));
}

/* The step leads where it counts. */
static const char *spell_headline(const result_comparison *comparison) {
    if (*comparison->total.unit)
        return intern_own(text_format("%s per %s", spell_outcome(&comparison->total),
                                      intern_own(text_harmless(comparison->total.unit))));
    if (!comparison->uses_step)
        return spell_outcome(&comparison->total);
    return intern_own(text_format("%s per step", spell_outcome(&comparison->step)));
}

static const char *spell_other_ratio(const result_comparison *comparison) {
    return intern_own(comparison->uses_step
                          ? text_format("%s in total", spell_outcome(&comparison->total))
                          : text_format("%s per step", spell_outcome(&comparison->step)));
}

const char *spell_verdict(const result_comparison *comparison) {
    if (comparison->verdict == GATE_OFF)
        return "";
    if (comparison->verdict == GATE_UNFAIR)
        return intern_own(text_format("Failed: %s", comparison->unfairness));
    return intern_own(
        text_format("%s increase beyond both %g%% and the noise",
                    comparison->verdict == GATE_PASSED ? "Passed: no" : "Regression: an",
                    100 * comparison->max_increase));
}

static void print_table(FILE *stream, table_id id, change_list rows) {
    const text_column columns[] = {{table_specs[id].heading, ALIGN_LEFT},
                                   {"A", ALIGN_RIGHT},
                                   {"B", ALIGN_RIGHT},
                                   {"B / A", ALIGN_RIGHT},
                                   {"Change", ALIGN_LEFT}};
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (size_t i = 0; i < rows.count && i < SHOWN_ROWS; i++) {
        text_table_add(&table, "%s",
                       intern_own(name_fit(change_name(&rows.items[i], id), SHOWN_NAME_BYTES)));
        short_text figures[FIGURES];
        spell_figures(&rows.items[i], figures);
        for (int j = 0; j < FIGURES; j++)
            text_table_add(&table, "%s", figures[j].text);
    }
    fputc('\n', stream);
    text_table_finish(&table, stream);
    render_omitted(stream, "  ", rows.count, SHOWN_ROWS);
}

static void print_text(FILE *stream, const void *subject) {
    const result_comparison *comparison = subject;
    for (int side = 0; side < 2; side++)
        fprintf(stream, "%c:      %s (%s)\n", 'A' + side, spell_total(comparison, side),
                intern_own(text_harmless(comparison->files[side])));
    if (comparison->step.sides[0])
        fprintf(stream, "Step:   %s\n", spell_steps(&comparison->step));
    fputs("B / A:  ", stream);
    terminal_print(stream, STYLE_BOLD, "%s\n", spell_headline(comparison));
    if (comparison->step.sides[0])
        fprintf(stream, "        %s\n", spell_other_ratio(comparison));
    if (comparison->verdict != GATE_OFF)
        terminal_print(stream, comparison->verdict == GATE_PASSED ? STYLE_GREEN : STYLE_YELLOW,
                       "%s\n", spell_verdict(comparison));
    FOR_TABLES (id)
        if (comparison->tables[id].count > 0)
            print_table(stream, id, comparison->tables[id]);
}

/* Nothing in it becomes markup, a link or a mention. */
static void print_escaped(FILE *stream, const char *text) {
    char *harmless = text_harmless(text);
    for (const char *next = harmless; *next; next++) {
        if (strchr("\\`*_[]<>|&~#$!:@", *next))
            fputc('\\', stream);
        fputc(*next, stream);
        /* Forges find mentions after the backslashes are gone. */
        if (*next == '@')
            fputs("&#8203;", stream);
    }
    free(harmless);
}

static void print_markdown_table(FILE *stream, table_id id, change_list rows) {
    fprintf(stream, "\n| %s | A | B | B / A | Change |\n|---|--:|--:|--:|---|\n",
            table_specs[id].heading);
    for (size_t i = 0; i < rows.count && i < SHOWN_ROWS; i++) {
        short_text figures[FIGURES];
        spell_figures(&rows.items[i], figures);
        fputs("| ", stream);
        print_escaped(stream, change_name(&rows.items[i], id));
        for (int j = 0; j < FIGURES; j++) {
            fputs(" | ", stream);
            print_escaped(stream, figures[j].text);
        }
        fputs(" |\n", stream);
    }
    render_omitted(stream, "\n", rows.count, SHOWN_ROWS);
}

static void print_markdown(FILE *stream, const result_comparison *comparison) {
    fputs("**GPU energy, B / A: ", stream);
    print_escaped(stream, spell_headline(comparison));
    fputs("**\n\n", stream);
    if (comparison->step.sides[0])
        fprintf(stream, "%s. A step took %s.\n\n", spell_other_ratio(comparison),
                spell_steps(&comparison->step));
    if (comparison->verdict == GATE_UNFAIR) {
        fputs("Failed: ", stream);
        print_escaped(stream, comparison->unfairness);
        fputs(".\n\n", stream);
    } else if (comparison->verdict != GATE_OFF) {
        fprintf(stream, "%s.\n\n", spell_verdict(comparison));
    }
    fputs("| | File | Energy |\n|---|---|---|\n", stream);
    for (int side = 0; side < 2; side++) {
        fprintf(stream, "| %c | ", 'A' + side);
        print_escaped(stream, comparison->files[side]);
        fprintf(stream, " | %s |\n", spell_total(comparison, side));
    }
    FOR_TABLES (id)
        if (comparison->tables[id].count > 0)
            print_markdown_table(stream, id, comparison->tables[id]);
    for (size_t i = 0; i < comparison->warnings.count; i++) {
        fputs("\n> **Warning:** ", stream);
        print_escaped(stream, comparison->warnings.items[i].message);
        fputc('\n', stream);
    }
}

static void set_change(json_t *object, const result_comparison *comparison, const row_change *row) {
    for (int i = 0; i < 2; i++) {
        const energy_row *side = row->sides[i];
        json_t *entry = side ? json_object() : json_null();
        json_object_set_new(object, i ? "b" : "a", entry);
        if (!side)
            continue;
        json_set_number(entry, "joules", side->energy.joules);
        json_set_number(entry, "joules_error", side->energy.joules_error);
        json_set_number(entry, "joules_deviation", side->joules_deviation);
        json_set_number(entry, "seconds", side->energy.seconds);
        json_set_number(entry, "work_count", row_work(side));
        json_set_count(entry, "run_count", comparison->run_counts[i]);
        json_set_string(entry, "method", spell_method(&side->energy));
        if (row == &comparison->total)
            json_set_string(entry, "file", comparison->files[i]);
    }
    json_set_string(object, "work_unit", row->unit);
    json_set_number(object, "ratio", row->ratio);
    json_set_number(object, "ratio_error", row->ratio_error);
    json_set_number(object, "joules_change", row->joules_change);
    json_set_number(object, "seconds_ratio", row->seconds_ratio);
    json_set_string(object, "change", row->change);
}

static void set_comparison(json_t *root, const void *subject) {
    const result_comparison *comparison = subject;
    gate_verdict verdict = comparison->verdict;
    set_change(root, comparison, &comparison->total);
    if (comparison->step.sides[0]) {
        json_t *step = json_set_object(root, "steady_step");
        set_change(step, comparison, &comparison->step);
        json_set_flag(step, "is_same_work", comparison->uses_step);
    }
    json_set_number(root, "max_increase", comparison->max_increase);
    json_set_flag(root, "passed", verdict == GATE_OFF ? -1 : verdict == GATE_PASSED);
    json_set_flag(root, "regression",
                  verdict == GATE_OFF || verdict == GATE_UNFAIR ? -1 : verdict == GATE_REGRESSION);
    json_set_string(root, "unfair", comparison->unfairness);
    json_set_flag(root, "above_idle", comparison->is_above_idle);
    json_set_flag(root, "spread_known", comparison->spread_known);
    FOR_TABLES (id) {
        if (!table_specs[id].heading)
            continue;
        json_t *rows = json_set_array(root, table_specs[id].key);
        field_spec tag = table_tag_field(id);
        for (size_t i = 0; i < comparison->tables[id].count; i++) {
            const row_change *row = &comparison->tables[id].items[i];
            json_t *object = json_append_object(rows);
            json_object_set_new(object, "name", json_text(change_name(row, id)));
            json_set_field(object, &tag, change_row(row));
            set_change(object, comparison, row);
        }
    }
}

static const char *const csv_columns[] = {
    "scope",          "name",     "a_joules",    "a_joules_error", "b_joules",
    "b_joules_error", "ratio",    "ratio_error", "seconds_ratio",  "change",
    "regression",     "warnings", "passed",      "work_unit",      NULL};

static void print_csv_row(FILE *stream, const char *scope, json_t *row) {
    const json_t *a = json_object_get(row, "a"), *b = json_object_get(row, "b");
    json_set_number(row, "a_joules", json_get_number(a, "joules"));
    json_set_number(row, "a_joules_error", json_get_number(a, "joules_error"));
    json_set_number(row, "b_joules", json_get_number(b, "joules"));
    json_set_number(row, "b_joules_error", json_get_number(b, "joules_error"));
    csv_scope(stream, csv_columns, scope, row);
}

static void print_csv(FILE *stream, json_t *root, const void *subject) {
    (void)subject;
    csv_header(stream, csv_columns);
    print_csv_row(stream, "total", root);
    if (json_object_get(root, "steady_step"))
        print_csv_row(stream, "steady_step", json_object_get(root, "steady_step"));
    FOR_TABLES (id) {
        json_t *rows = table_specs[id].heading ? json_object_get(root, table_specs[id].key) : NULL;
        for (size_t i = 0; i < json_array_size(rows); i++)
            print_csv_row(stream, table_specs[id].scope, json_array_get(rows, i));
    }
}

bool render_comparison(FILE *stream, output_format format, const void *subject) {
    static const result_views views = {print_text, set_comparison, .from_json = print_csv};
    const result_comparison *comparison = subject;
    if (format != FORMAT_MARKDOWN)
        return render_views(stream, format, &views, subject, comparison->warnings);
    print_markdown(stream, comparison);
    return true;
}
