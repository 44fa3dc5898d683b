#include "render/tuning.h"

#include "common/json.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/t4.h"
#include "render/table.h"
#include "render/terminal.h"
#include "render/tuning_json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TIES_SHOWN = 8, MOST_FAILURES_SHOWN = 3, MOST_MESSAGE_LINES = 4 };

static void print_settings(FILE *stream, const char *heading, terminal_style style,
                           const tuning_configuration *configuration) {
    char *settings = tuning_spell_settings(configuration);
    fputs(heading, stream);
    terminal_print(stream, style, "%s", settings);
    fputc('\n', stream);
    free(settings);
}

static void print_heading(FILE *stream, const tuning_result *result) {
    static const char *const words[TUNING_OUTCOME_COUNT] = {
        "",        "ran correctly", "did not compile", "cannot launch", "gave wrong output",
        "crashed", "hung"};
    static const char *const program_words[TUNING_OUTCOME_COUNT] = {
        "", "ran", "", "had no step", "", "failed", "hung"};
    bool is_program = result->shape & OF_PROGRAM;
    terminal_print(stream, STYLE_BOLD, "%s", result->file);
    if (result->device && *result->device->name)
        terminal_print(stream, STYLE_PLAIN, " on %s", result->device->name);
    if (!is_program)
        terminal_print(stream, STYLE_PLAIN, " (%s)", result->framework);
    fprintf(stream, ", %" PRId64 " configuration%s", result->configuration_count,
            result->configuration_count == 1 ? "" : "s");
    if (result->shard >= 0 && result->shard_count > 1)
        fprintf(stream, ", shard %" PRId64 "/%" PRId64, result->shard, result->shard_count);
    for (erg_tune_outcome it = ERG_TUNE_OUTCOME_VALID; it <= ERG_TUNE_OUTCOME_HUNG; it++) {
        int64_t count = tuning_count_outcome(result, it);
        if (count > 0 || it == ERG_TUNE_OUTCOME_VALID)
            fprintf(stream, "%s%" PRId64 " %s", it == ERG_TUNE_OUTCOME_VALID ? "\n  " : ", ", count,
                    (is_program ? program_words : words)[it]);
    }
    if (result->untried_count > 0)
        fprintf(stream, ", %" PRId64 " not tried", result->untried_count);
    if (!isnan(result->wall_seconds))
        fprintf(stream, "; searched in %s", spell_quantity(result->wall_seconds, "s").text);
    fputc('\n', stream);
}

static void print_saving(FILE *stream, double part, double error, const char *of) {
    if (!isfinite(part))
        return;
    fprintf(stream, "; %.1f%%", 100 * fabs(part));
    if (isfinite(error))
        fprintf(stream, " ± %.1f%%", 100 * error);
    fprintf(stream, " %s %s", part < 0 ? "more" : "less", of);
}

static void print_reference(FILE *stream, const tuning_result *result) {
    const measured_saving *saving = result->saving;
    if (result->reference->index == result->winner->index) {
        fputs("  Saving:      none, since this is the reference configuration\n", stream);
        return;
    }
    print_settings(stream, "  Reference:   ", STYLE_PLAIN, result->reference);
    fputs("  Saving:      against the reference", stream);
    if (saving) {
        print_saving(stream, saving->energy, saving->energy_error, "energy");
        print_saving(stream, saving->time, saving->time_error, "time");
    }
    fputc('\n', stream);
}

static void print_winner(FILE *stream, const tuning_result *result) {
    const tuning_configuration *winner = result->winner;
    erg_tune_objective objective = tuning_objective(result);
    fprintf(stream, "\nLeast %s",
            objective == ERG_TUNE_OBJECTIVE_TIME           ? "time"
            : objective == ERG_TUNE_OBJECTIVE_ENERGY_DELAY ? "energy x time"
                                                           : "energy");
    if (!isnan(result->max_slowdown))
        fprintf(stream, " within %g%% of the fastest", 100 * result->max_slowdown);
    print_settings(stream, ": ", STYLE_GREEN, winner);
    char *per = text_format("Per %s:", *result->unit ? result->unit : "launch");
    terminal_print(stream, STYLE_PLAIN, "  %-12s %s in %s ± %s\n", per,
                   spell_measured(&winner->figures, winner->method).text,
                   spell_quantity(winner->figures.seconds, "s").text,
                   spell_quantity(winner->figures.seconds_error, "s").text);
    free(per);
    if (*result->work)
        terminal_print(stream, STYLE_PLAIN, "  Work:        %s in each step\n", result->work);
    else if (strcmp(result->unit, "step") == 0)
        fputs("  Work:        the same in each step, unless --work says otherwise\n", stream);
    if (result->reference)
        print_reference(stream, result);
    if (winner->method != ERG_METHOD_NONE) {
        fputs("  Method:      ", stream);
        render_method_of(
            stream, &(energy_row){.energy.method = winner->method, .sensor_calibration_error = NAN},
            result->device ? result->device->sensor : "");
    }
}

static int by_time(const void *a, const void *b) {
    double x = (*(const tuning_configuration *const *)a)->figures.seconds;
    double y = (*(const tuning_configuration *const *)b)->figures.seconds;
    return (x > y) - (x < y);
}

static void print_marked(FILE *stream, const tuning_result *result, bool ties, const char *heading,
                         size_t most) {
    static const text_column columns[] = {{"Time", ALIGN_RIGHT},
                                          {"Energy", ALIGN_RIGHT},
                                          {"Power", ALIGN_RIGHT},
                                          {"Stage", ALIGN_LEFT},
                                          {"Configuration", ALIGN_LEFT}};
    const tuning_configuration **rows = xalloc(result->count * sizeof(tuning_configuration *));
    size_t count = 0;
    for (size_t i = 0; i < result->count; i++)
        if (ties ? result->configurations[i].is_tied : result->configurations[i].is_on_front)
            rows[count++] = &result->configurations[i];
    qsort((void *)rows, count, sizeof(tuning_configuration *), by_time);
    if (count) {
        fprintf(stream, "\n%s\n", heading);
        text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
        for (size_t i = 0; i < count && i < most; i++) {
            const erg_tune_figures *figures = &rows[i]->figures;
            char *settings = tuning_spell_settings(rows[i]);
            text_table_add(&table, "%s", spell_quantity(figures->seconds, "s").text);
            text_table_add(&table, "%s", spell_measured(figures, rows[i]->method).text);
            text_table_add(&table, "%s",
                           spell_quantity(figures->joules / figures->seconds, "W").text);
            text_table_add(&table, "%s", erg_tune_stage_name(rows[i]->stage));
            text_table_add(&table, "%s", settings);
            free(settings);
        }
        text_table_finish(&table, stream);
    }
    if (count > most)
        fprintf(stream, "  and %zu more\n", count - most);
    free((void *)rows);
}

static void print_failures(FILE *stream, const tuning_result *result) {
    size_t shown[TUNING_OUTCOME_COUNT] = {0}, total = 0;
    for (size_t i = 0; i < result->count; i++) {
        const tuning_configuration *configuration = &result->configurations[i];
        erg_tune_outcome outcome = configuration->outcome;
        if (outcome <= ERG_TUNE_OUTCOME_VALID || shown[outcome]++ >= MOST_FAILURES_SHOWN)
            continue;
        if (total++ == 0)
            fputs("\nFailures (the first few of each kind; --json has all)\n", stream);
        terminal_print(stream, STYLE_YELLOW, "  %s", erg_tune_outcome_name(outcome));
        print_settings(stream, ": ", STYLE_PLAIN, configuration);
        const char *message = configuration->message;
        for (int line = 0; *message && line < MOST_MESSAGE_LINES; line++) {
            size_t length = strcspn(message, "\n");
            terminal_print(stream, STYLE_PLAIN, "    %.*s\n", (int)length, message);
            message += length + strspn(message + length, "\n");
        }
    }
}

static void print_text(FILE *stream, const void *subject) {
    const tuning_result *result = subject;
    print_heading(stream, result);
    if (result->winner)
        print_winner(stream, result);
    print_marked(stream, result, true, "A tie: these cannot be told from it", MOST_TIES_SHOWN);
    if (!result->winner || result->winner->method != ERG_METHOD_MODELLED)
        print_marked(stream, result, false, "Pareto front, of those whose power was read",
                     SIZE_MAX);
    print_failures(stream, result);
}

static void print_csv(FILE *stream, json_t *root, const void *subject) {
    const tuning_result *result = subject;
    json_t *rows = json_object_get(root, "configurations");
    static const char *const columns[] = {"index",      "configuration", "outcome", "stage",
                                          "seconds",    "seconds_error", "joules",  "joules_error",
                                          "mean_watts", "method",        "winner",  "tied",
                                          "on_front",   "message",       NULL};
    for (size_t i = 0; i < result->count; i++) {
        char *settings = tuning_spell_settings(&result->configurations[i]);
        json_set_string(json_array_get(rows, i), "configuration", settings);
        json_set_flag(json_array_get(rows, i), "winner",
                      &result->configurations[i] == result->winner);
        free(settings);
    }
    csv_table(stream, columns, rows);
}

bool render_tuning(FILE *stream, output_format format, const void *subject) {
    const result_views views = {print_text, json_set_tuning,
                                .from_json = format == FORMAT_T4 ? render_t4 : print_csv};
    return render_views(stream, format, &views, subject,
                        ((const tuning_result *)subject)->warnings);
}
