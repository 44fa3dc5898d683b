#include "render/tuning.h"

#include "common/json.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/table.h"
#include "render/terminal.h"
#include "store/tuning.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TIES_SHOWN = 8, MOST_FAILURES_SHOWN = 3, MOST_MESSAGE_LINES = 4 };

/* "TILE=16 UNROLL=2" */
static char *settings_of(const json_t *configuration) {
    char *text = text_format("%s", "");
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(configuration, "parameters"), name, value) {
        char *number = json_is_string(value)
                           ? NULL
                           : json_dumps(value, JSON_ENCODE_ANY | RESULT_JSON_PRECISION);
        char *longer = text_format("%s%s%s=%s", text, *text ? " " : "", name,
                                   number ? number : json_string_value(value));
        free(number);
        free(text);
        text = longer;
    }
    return text;
}

static void print_settings(FILE *stream, const char *heading, terminal_style style,
                           const json_t *configuration) {
    char *settings = settings_of(configuration);
    fputs(heading, stream);
    terminal_print(stream, style, "%s", settings);
    fputc('\n', stream);
    free(settings);
}

/* What a program's figures are for; "" for a kernel. */
static const char *unit_of(const json_t *result) {
    return json_get_string(result, "unit");
}

static void print_heading(FILE *stream, const json_t *result) {
    static const char *const words[TUNING_OUTCOME_COUNT] = {
        "",        "ran correctly", "did not compile", "cannot launch", "gave wrong output",
        "crashed", "hung"};
    static const char *const program_words[TUNING_OUTCOME_COUNT] = {
        "", "ran", "", "had no step", "", "failed", "hung"};
    terminal_print(stream, STYLE_BOLD, "%s", json_get_string(result, "file"));
    int64_t total = json_get_count(result, "configuration_count");
    const char *device = json_get_string(json_object_get(result, "device"), "name");
    terminal_print(stream, STYLE_PLAIN, "%s%s", *device ? " on " : "", device);
    if (!*unit_of(result))
        terminal_print(stream, STYLE_PLAIN, " (%s)", json_get_string(result, "framework"));
    fprintf(stream, ", %" PRId64 " configuration%s", total, total == 1 ? "" : "s");
    if (json_get_count(result, "shard") >= 0 && json_get_count(result, "shard_count") > 1)
        fprintf(stream, ", shard %" PRId64 "/%" PRId64, json_get_count(result, "shard"),
                json_get_count(result, "shard_count"));
    const char *separator = "\n  ";
    for (int outcome = ERG_TUNE_OUTCOME_VALID; outcome < TUNING_OUTCOME_COUNT; outcome++) {
        int64_t count = json_get_count(json_object_get(result, "outcomes"),
                                       erg_tune_outcome_name((erg_tune_outcome)outcome));
        if (count > 0 || outcome == ERG_TUNE_OUTCOME_VALID)
            fprintf(stream, "%s%" PRId64 " %s", separator, count,
                    (*unit_of(result) ? program_words : words)[outcome]);
        separator = ", ";
    }
    if (json_get_count(result, "untried_count") > 0)
        fprintf(stream, ", %" PRId64 " not tried", json_get_count(result, "untried_count"));
    if (!isnan(json_get_number(result, "wall_seconds")))
        fprintf(stream, "; searched in %s", spell_quantity_at(result, "wall_seconds", "s").text);
    fputc('\n', stream);
}

static void print_saving(FILE *stream, const json_t *saving, const char *key,
                         const char *error_key) {
    double fraction = json_get_number(saving, key);
    double error = json_get_number(saving, error_key);
    if (isnan(fraction))
        return;
    fprintf(stream, "; %.1f%%", 100 * fabs(fraction));
    if (!isnan(error))
        fprintf(stream, " ± %.1f%%", 100 * error);
    fprintf(stream, " %s %s", fraction < 0 ? "more" : "less", key);
}

static void print_winner(FILE *stream, const json_t *result, const json_t *winner) {
    const char *objective = json_get_string(result, "objective");
    fprintf(stream, "\nLeast %s",
            strcmp(objective, "time") == 0           ? "time"
            : strcmp(objective, "energy_delay") == 0 ? "energy x time"
                                                     : "energy");
    if (!isnan(json_get_number(result, "max_slowdown")))
        fprintf(stream, " within %g%% of the fastest",
                100 * json_get_number(result, "max_slowdown"));
    print_settings(stream, ": ", STYLE_GREEN, winner);
    char *per = text_format("Per %s:", *unit_of(result) ? unit_of(result) : "launch");
    terminal_print(stream, STYLE_PLAIN, "  %-12s %s in %s ± %s\n", per, spell_joules(winner).text,
                   spell_quantity_at(winner, "seconds", "s").text,
                   spell_quantity_at(winner, "seconds_error", "s").text);
    free(per);
    if (*json_get_string(result, "work"))
        terminal_print(stream, STYLE_PLAIN, "  Work:        %s in each step\n",
                       json_get_string(result, "work"));
    else if (strcmp(unit_of(result), "step") == 0)
        fputs("  Work:        the same in each step, unless --work says otherwise\n", stream);
    const json_t *reference = json_object_get(result, "reference");
    if (json_get_count(reference, "index") == json_get_count(winner, "index")) {
        fputs("  Saving:      none, since this is the reference configuration\n", stream);
    } else if (json_is_object(reference)) {
        print_settings(stream, "  Reference:   ", STYLE_PLAIN, reference);
        fputs("  Saving:      against the reference", stream);
        print_saving(stream, json_object_get(result, "saving"), "energy", "energy_error");
        print_saving(stream, json_object_get(result, "saving"), "time", "time_error");
        fputc('\n', stream);
    }
    if (*json_get_string(winner, "method")) {
        fputs("  Method:      ", stream);
        render_method(stream, winner, json_get_string(json_object_get(result, "device"), "sensor"));
    }
}

static int by_time(const void *a, const void *b) {
    double x = json_get_number(*(json_t *const *)a, "seconds");
    double y = json_get_number(*(json_t *const *)b, "seconds");
    return (x > y) - (x < y);
}

static void print_marked(FILE *stream, const json_t *result, const char *mark, const char *heading,
                         size_t most) {
    static const text_column columns[] = {{"Time", ALIGN_RIGHT},
                                          {"Energy", ALIGN_RIGHT},
                                          {"Power", ALIGN_RIGHT},
                                          {"Stage", ALIGN_LEFT},
                                          {"Configuration", ALIGN_LEFT}};
    const json_t *list = json_object_get(result, "configurations");
    json_t **rows = xalloc((json_array_size(list) + 1) * sizeof(json_t *));
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_true(json_object_get(json_array_get(list, i), mark)))
            rows[count++] = json_array_get(list, i);
    qsort(rows, count, sizeof(json_t *), by_time);
    if (count) {
        fprintf(stream, "\n%s\n", heading);
        text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
        for (size_t i = 0; i < count && i < most; i++) {
            char *settings = settings_of(rows[i]);
            text_table_add(&table, "%s", spell_quantity_at(rows[i], "seconds", "s").text);
            text_table_add(&table, "%s", spell_joules(rows[i]).text);
            text_table_add(&table, "%s", spell_quantity_at(rows[i], "mean_watts", "W").text);
            text_table_add(&table, "%s", json_get_string(rows[i], "stage"));
            text_table_add(&table, "%s", settings);
            free(settings);
        }
        text_table_finish(&table, stream);
    }
    if (count > most)
        fprintf(stream, "  and %zu more\n", count - most);
    free(rows);
}

static void print_failures(FILE *stream, const json_t *result) {
    size_t i, shown[TUNING_OUTCOME_COUNT + 1] = {0}, total = 0;
    json_t *configuration;
    json_array_foreach(json_object_get(result, "configurations"), i, configuration) {
        erg_tune_outcome outcome = tuning_outcome(configuration);
        if (outcome <= ERG_TUNE_OUTCOME_VALID || shown[outcome]++ >= MOST_FAILURES_SHOWN)
            continue;
        if (total++ == 0)
            fputs("\nFailures (the first few of each kind; --json has all)\n", stream);
        terminal_print(stream, STYLE_YELLOW, "  %s", json_get_string(configuration, "outcome"));
        print_settings(stream, ": ", STYLE_PLAIN, configuration);
        const char *message = json_get_string(configuration, "message");
        for (int line = 0; *message && line < MOST_MESSAGE_LINES; line++) {
            size_t length = strcspn(message, "\n");
            terminal_print(stream, STYLE_PLAIN, "    %.*s\n", (int)length, message);
            message += length + strspn(message + length, "\n");
        }
    }
}

static void print_text(FILE *stream, const json_t *result) {
    print_heading(stream, result);
    const json_t *winner = json_object_get(result, "winner");
    if (json_is_object(winner))
        print_winner(stream, result, winner);
    print_marked(stream, result, "tied", "A tie: these cannot be told from it", MOST_TIES_SHOWN);
    if (!*spell_modelled_mark(winner))
        print_marked(stream, result, "on_front", "Pareto front, of those whose power was read",
                     SIZE_MAX);
    print_failures(stream, result);
}

static void print_csv(FILE *stream, const json_t *result) {
    static const char *const columns[] = {"index",      "configuration", "outcome", "stage",
                                          "seconds",    "seconds_error", "joules",  "joules_error",
                                          "mean_watts", "method",        "winner",  "tied",
                                          "on_front",   "message",       NULL};
    json_t *rows = json_deep_copy(json_object_get(result, "configurations")), *row;
    int64_t winner = json_get_count(json_object_get(result, "winner"), "index");
    size_t i;
    json_array_foreach(rows, i, row) {
        char *settings = settings_of(row);
        json_set_string(row, "configuration", settings);
        json_set_flag(row, "winner", json_get_count(row, "index") == winner);
        free(settings);
    }
    csv_table(stream, columns, rows);
    json_decref(rows);
}

const json_views tuning_views = {.text = print_text, .csv = print_csv};
