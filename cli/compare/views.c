#include "compare/compare.h"

#include "common/json.h"
#include "common/text.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/table.h"
#include "render/terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_ROWS = 30, SHOWN_NAME_BYTES = 70, FIGURES = 4 };

static const struct {
    const char *key, *scope, *heading;
} tables[] = {{"kernels", "kernel", "Kernel"}, {"regions", "region", "Region"}};

static short_text describe_side(const json_t *side) {
    return json_is_object(side) ? spell_joules(side) : (short_text){"-"};
}

static short_text describe_ratio(const json_t *row) {
    short_text phrase = {"-"};
    double ratio = json_get_number(row, "ratio"), error = json_get_number(row, "ratio_error");
    if (!isnan(ratio))
        snprintf(phrase.text, sizeof phrase.text, isnan(error) ? "%.3f" : "%.3f ± %.3f", ratio,
                 error);
    return phrase;
}

static short_text describe_change(const json_t *row) {
    short_text phrase;
    const char *change = json_get_string(row, "change");
    double percent = 100 * (json_get_number(row, "ratio") - 1);
    if (strcmp(change, "more") == 0 || strcmp(change, "less") == 0)
        snprintf(phrase.text, sizeof phrase.text, "%.1f%% %s", fabs(percent), change);
    else
        snprintf(phrase.text, sizeof phrase.text, "%s",
                 strcmp(change, "within_noise") == 0 ? "within the noise" : change);
    return phrase;
}

static void describe_row(const json_t *row, short_text figures[FIGURES]) {
    figures[0] = describe_side(json_object_get(row, "a"));
    figures[1] = describe_side(json_object_get(row, "b"));
    figures[2] = describe_ratio(row);
    figures[3] = describe_change(row);
}

/* "in 2.1 s, one run" */
static short_text describe_runs(const json_t *side) {
    short_text phrase;
    long long runs = json_get_count(side, "run_count");
    snprintf(phrase.text, sizeof phrase.text,
             runs > 1 ? "in %.20s, mean of %lld runs with σ %.20s" : "in %.20s, one run",
             spell_quantity_at(side, "seconds", "s").text, runs,
             spell_quantity_at(side, "joules_deviation", "J").text);
    return phrase;
}

/* Empty without --max-increase. */
static short_text describe_verdict(const json_t *result) {
    short_text phrase = {""};
    const json_t *regression = json_object_get(result, "regression");
    if (json_is_boolean(regression))
        snprintf(phrase.text, sizeof phrase.text, "%s increase beyond both %g%% and the noise",
                 json_is_true(regression) ? "Regression: an" : "Passed: no",
                 100 * json_get_number(result, "max_increase"));
    return phrase;
}

static void print_table(FILE *stream, const char *heading, const json_t *rows) {
    const text_column columns[] = {{heading, ALIGN_LEFT},
                                   {"A", ALIGN_RIGHT},
                                   {"B", ALIGN_RIGHT},
                                   {"B / A", ALIGN_RIGHT},
                                   {"Change", ALIGN_LEFT}};
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (size_t i = 0; i < json_array_size(rows) && i < SHOWN_ROWS; i++) {
        char *name =
            text_cut_short(json_get_string(json_array_get(rows, i), "name"), SHOWN_NAME_BYTES);
        text_table_add(&table, "%s", name);
        free(name);
        short_text figures[FIGURES];
        describe_row(json_array_get(rows, i), figures);
        for (int j = 0; j < FIGURES; j++)
            text_table_add(&table, "%s", figures[j].text);
    }
    fputc('\n', stream);
    text_table_finish(&table, stream);
    render_omitted(stream, "  ", json_array_size(rows), SHOWN_ROWS);
}

static void print_text(FILE *stream, const json_t *result) {
    for (int i = 0; i < 2; i++) {
        const json_t *side = json_object_get(result, i ? "b" : "a");
        char *file = text_harmless(json_get_string(side, "file"));
        fprintf(stream, "%c:      %s %s (%s)\n", 'A' + i, spell_joules(side).text,
                describe_runs(side).text, file);
        free(file);
    }
    fputs("B / A:  ", stream);
    terminal_print(stream, STYLE_BOLD, "%s, %s\n", describe_ratio(result).text,
                   describe_change(result).text);
    if (*describe_verdict(result).text)
        terminal_print(stream,
                       json_is_true(json_object_get(result, "regression")) ? STYLE_YELLOW
                                                                           : STYLE_GREEN,
                       "%s\n", describe_verdict(result).text);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (json_array_size(json_object_get(result, tables[i].key)) > 0)
            print_table(stream, tables[i].heading, json_object_get(result, tables[i].key));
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

static void print_markdown_table(FILE *stream, const char *heading, const json_t *rows) {
    fprintf(stream, "\n| %s | A | B | B / A | Change |\n|---|--:|--:|--:|---|\n", heading);
    for (size_t i = 0; i < json_array_size(rows) && i < SHOWN_ROWS; i++) {
        short_text figures[FIGURES];
        describe_row(json_array_get(rows, i), figures);
        fputs("| ", stream);
        print_escaped(stream, json_get_string(json_array_get(rows, i), "name"));
        for (int j = 0; j < FIGURES; j++)
            fprintf(stream, " | %s", figures[j].text);
        fputs(" |\n", stream);
    }
    render_omitted(stream, "\n", json_array_size(rows), SHOWN_ROWS);
}

static void print_markdown(FILE *stream, const json_t *result) {
    fprintf(stream, "**GPU energy, B / A: %s, %s**\n\n", describe_ratio(result).text,
            describe_change(result).text);
    if (*describe_verdict(result).text)
        fprintf(stream, "%s.\n\n", describe_verdict(result).text);
    fputs("| | File | Energy |\n|---|---|---|\n", stream);
    for (int i = 0; i < 2; i++) {
        const json_t *side = json_object_get(result, i ? "b" : "a");
        fprintf(stream, "| %c | ", 'A' + i);
        print_escaped(stream, json_get_string(side, "file"));
        fprintf(stream, " | %s %s |\n", spell_joules(side).text, describe_runs(side).text);
    }
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (json_array_size(json_object_get(result, tables[i].key)) > 0)
            print_markdown_table(stream, tables[i].heading, json_object_get(result, tables[i].key));
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        fputs("\n> **Warning:** ", stream);
        print_escaped(stream, json_get_string(json_array_get(warnings, i), "message"));
        fputc('\n', stream);
    }
}

static const char *const csv_columns[] = {
    "scope",          "name",     "a_joules",    "a_joules_error", "b_joules",
    "b_joules_error", "ratio",    "ratio_error", "seconds_ratio",  "change",
    "regression",     "warnings", NULL};

static void print_csv_row(FILE *stream, const char *scope, const json_t *row) {
    json_t *flat = json_copy((json_t *)row);
    const json_t *a = json_object_get(row, "a"), *b = json_object_get(row, "b");
    json_set_number(flat, "a_joules", json_get_number(a, "joules"));
    json_set_number(flat, "a_joules_error", json_get_number(a, "joules_error"));
    json_set_number(flat, "b_joules", json_get_number(b, "joules"));
    json_set_number(flat, "b_joules_error", json_get_number(b, "joules_error"));
    csv_scope(stream, csv_columns, scope, flat);
    json_decref(flat);
}

static void print_csv(FILE *stream, const json_t *result) {
    csv_header(stream, csv_columns);
    print_csv_row(stream, "total", result);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const json_t *rows = json_object_get(result, tables[i].key);
        for (size_t j = 0; j < json_array_size(rows); j++)
            print_csv_row(stream, tables[i].scope, json_array_get(rows, j));
    }
}

const json_views cli_compare_views = {
    .text = print_text, .csv = print_csv, .markdown = print_markdown};
