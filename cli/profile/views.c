#include "profile/result.h"

#include "common/json.h"
#include "common/text.h"
#include "render/energy.h"
#include "render/table.h"
#include "render/terminal.h"
#include "report/result.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_ROWS = 25, SHOWN_NAME_BYTES = 56, PLAIN_COLUMNS = 6, SHOWN_FAILURES = 5 };

static short_text percent(const json_t *object, const char *key, int decimals) {
    short_text phrase = {""};
    double part = json_get_number(object, key);
    if (!isnan(part))
        snprintf(phrase.text, sizeof phrase.text, "%.*f%%", decimals, 100 * part);
    return phrase;
}

/* Nested ranges differ at their ends, so a long path loses its outer ones first. */
static char *shown_name(const json_t *row) {
    const char *whole = json_get_string(row, "name"), *rest = whole;
    while (json_object_get(row, "path") && strlen(rest) > SHOWN_NAME_BYTES && strstr(rest, " > "))
        rest = strstr(rest, " > ") + strlen(" > ");
    char *cut = text_cut_short(rest, SHOWN_NAME_BYTES);
    char *name = text_format("%s%s", rest == whole ? "" : "… > ", cut);
    free(cut);
    return name;
}

static void add_name(text_table *table, const json_t *result, const json_t *row) {
    char *name = shown_name(row);
    bool is_by_launch = strcmp(json_get_string(result, "grouping"), "launch") == 0;
    bool has_many_gpus = json_array_size(json_object_get(result, "devices")) > 1;
    char *grid = json_join(is_by_launch ? json_object_get(row, "grid") : NULL, "×");
    text_table_add(table, "%s%s%s%s%s", has_many_gpus ? cli_short_id(row) : "",
                   has_many_gpus ? " " : "", name, *grid ? " grid " : "", grid);
    free(grid);
    free(name);
}

static void add_row(text_table *table, const json_t *result, const json_t *row) {
    add_name(table, result, row);
    text_table_add(table, "%" PRId64, json_get_count(row, "calls"));
    text_table_add(table, "%s", spell_quantity_at(row, "seconds", "s").text);
    text_table_add(table, "%s", spell_joules(row).text);
    text_table_add(table, "%s%s", json_has_warning(row, "time_shared") ? "~" : "",
                   spell_quantity_at(row, "mean_watts", "W").text);
    text_table_add(table, "%s", percent(row, "share", 1).text);
    if (table->column_count == PLAIN_COLUMNS)
        return;
    char *limiters = json_join(json_object_get(row, "limiters"), ", ");
    text_table_add(table, "%s", percent(row, "occupancy", 0).text);
    text_table_add(table, "%s", limiters);
    free(limiters);
}

/* The ranges if the result has them, else the kernels. */
static void print_rows(FILE *stream, const json_t *result) {
    bool is_by_range = json_object_get(result, "ranges") != NULL;
    const text_column columns[] = {{is_by_range ? "Range" : "Kernel", ALIGN_LEFT},
                                   {"Calls", ALIGN_RIGHT},
                                   {"Time", ALIGN_RIGHT},
                                   {"Energy", ALIGN_RIGHT},
                                   {"Power", ALIGN_RIGHT},
                                   {"Share", ALIGN_RIGHT},
                                   {"Occupancy", ALIGN_RIGHT},
                                   {"Limiter", ALIGN_LEFT}};
    const json_t *rows = json_object_get(result, is_by_range ? "ranges" : "kernels");
    size_t count = json_array_size(rows);
    bool has_occupancy = json_object_get(json_array_get(rows, 0), "occupancy") != NULL;
    text_table table =
        text_table_start(columns, has_occupancy ? COUNT_OF(columns) : PLAIN_COLUMNS, "  ");
    bool has_mark = false;
    for (size_t i = 0; i < count && i < SHOWN_ROWS; i++) {
        add_row(&table, result, json_array_get(rows, i));
        has_mark |= json_has_warning(json_array_get(rows, i), "time_shared");
    }
    fputc('\n', stream);
    text_table_finish(&table, stream);
    render_omitted(stream, "  ", count, SHOWN_ROWS);
    if (has_mark)
        terminal_print(stream, STYLE_DIM, "  ~ could not be told from the work beside it\n");
}

/* Of the kernels with the most energy. */
static void print_replay_failures(FILE *stream, const json_t *kernels) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *row = json_array_get(kernels, i);
        if (!*json_get_string(row, "replay_failure") || count++ >= SHOWN_FAILURES)
            continue;
        char *name = shown_name(row);
        char *line = text_format("%s%s: %s", name,
                                 json_get_number(row, "replayed_share") > 0 ? ", in part" : "",
                                 json_get_string(row, "replay_failure"));
        char *harmless = text_harmless(line);
        fprintf(stream, "  %-12s %s\n", count == 1 ? "No replay:" : "", harmless);
        free(harmless);
        free(line);
        free(name);
    }
    if (count > SHOWN_FAILURES)
        fprintf(stream, "  %-12s and %zu more, which JSON includes\n", "", count - SHOWN_FAILURES);
}

static void print_balance(FILE *stream, const json_t *result) {
    const json_t *work = json_object_get(result, "work");
    const json_t *idle = json_object_get(result, "idle");
    const json_t *replay = json_object_get(result, "replay");
    fprintf(stream, "\n  Work:        %s (%s) in %s, %s of it above the idle power of %s\n",
            spell_joules(work).text, percent(work, "share", 1).text,
            spell_quantity_at(work, "seconds", "s").text,
            spell_quantity_at(work, "dynamic_joules", "J").text,
            spell_quantity_at(work, "idle_watts", "W").text);
    fprintf(stream, "  Idle:        %s (%s)", spell_joules(idle).text,
            percent(idle, "share", 1).text);
    if (!isnan(json_get_number(idle, "seconds")))
        fprintf(stream, " in %s", spell_quantity_at(idle, "seconds", "s").text);
    fputs(" with nothing running\n", stream);
    if (json_is_object(replay))
        fprintf(stream,
                "  Replay:      measured %s of the work's time; its own %s and %s are left out\n",
                percent(replay, "replayed_share", 0).text,
                spell_quantity_at(replay, "joules", "J").text,
                spell_quantity_at(replay, "seconds", "s").text);
    print_replay_failures(stream, json_object_get(result, "kernels"));
    if (isnan(json_get_number(result, "closure")))
        fputs("  Closure:     unknown: no work was measured on its own\n", stream);
    else
        fprintf(stream,
                "  Closure:     %s: the parts over the measured energy, before any scaling\n",
                percent(result, "closure", 1).text);
}

void cli_print_profile(FILE *stream, const json_t *result) {
    if (json_array_size(json_object_get(result, "kernels")) == 0)
        return;
    print_rows(stream, result);
    if (!isnan(json_get_number(result, "joules")))
        print_balance(stream, result);
}

static void print_text(FILE *stream, const json_t *result) {
    cli_run_views.text(stream, result);
    cli_print_profile(stream, result);
}

const json_views cli_profile_views = {.text = print_text, .csv = cli_print_run_csv};
