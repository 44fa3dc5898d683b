#include "render/proof.h"

#include "common/arena.h"
#include "common/json.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/findings.h"
#include "render/record.h"
#include "render/table.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *verdict_of(const json_t *trial) {
    static const char *const words[][2] = {{"no_saving", "did not pay"},
                                           {"no_effect", "found nothing to change"},
                                           {"other_step", "its step cannot be compared"},
                                           {"loss_changed", "changed the loss"}};
    const char *outcome = json_get_string(trial, "outcome");
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(outcome, words[i][0]) == 0)
            return words[i][1];
    return outcome;
}

static const char *spell_saving(const json_t *object, const char *key, const char *error_key) {
    const json_t *saving = json_object_get(object, "saving");
    double part = json_get_number(saving, key), error = json_get_number(saving, error_key);
    return isnan(part) ? "" : intern_own(text_format("%.1f%% ± %.1f%%", 100 * part, 100 * error));
}

static void print_trials(FILE *stream, const json_t *trials) {
    static const text_column columns[] = {{"Finding", ALIGN_LEFT}, {"Change", ALIGN_LEFT},
                                          {"Step", ALIGN_RIGHT},   {"Time", ALIGN_RIGHT},
                                          {"Saves", ALIGN_RIGHT},  {"Result", ALIGN_LEFT}};
    fputs("\nEach on top of those that were kept:\n", stream);
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    size_t i;
    json_t *trial;
    json_array_foreach(trials, i, trial) {
        bool has_figures = !isnan(json_get_number(trial, "joules"));
        text_table_add(&table, "%s", json_get_string(trial, "code"));
        text_table_add(&table, "%s", json_get_string(trial, "change"));
        text_table_add(&table, "%s",
                       has_figures ? spell_quantity_at(trial, "joules", "J").text : "");
        text_table_add(&table, "%s",
                       has_figures ? spell_quantity_at(trial, "seconds", "s").text : "");
        text_table_add(&table, "%s", spell_saving(trial, "energy", "energy_error"));
        text_table_add(&table, "%s", verdict_of(trial));
    }
    text_table_finish(&table, stream);
    json_array_foreach(trials, i, trial) {
        if (*json_get_string(trial, "message"))
            terminal_print(stream, STYLE_PLAIN, "\nWith %s: %s\n", json_get_string(trial, "change"),
                           json_get_string(trial, "message"));
    }
}

static void print_step(FILE *stream, const char *heading, const json_t *step) {
    fprintf(stream, "  %-8s %s in %s a step\n", heading, spell_joules(step).text,
            spell_quantity_at(step, "seconds", "s").text);
}

static void print_loss(FILE *stream, const json_t *loss) {
    if (!json_is_object(loss)) {
        fputs("  Loss:    none was seen, so the results are unchecked\n", stream);
        return;
    }
    fprintf(stream, "  Loss:    %g, was %g, at pass %" PRId64, json_get_number(loss, "after"),
            json_get_number(loss, "before"), json_get_count(loss, "count"));
    if (!isnan(json_get_number(loss, "change")))
        fprintf(stream, "; differs by %.2g%% on average", 100 * json_get_number(loss, "change"));
    if (!isnan(json_get_number(loss, "repeat_change")))
        fprintf(stream, " (%.2g%% between unchanged runs)",
                100 * json_get_number(loss, "repeat_change"));
    fputc('\n', stream);
}

static void print_text(FILE *stream, const json_t *json, const energy_result *left) {
    terminal_print(stream, STYLE_BOLD, "%s",
                   intern_own(json_join(json_object_get(json, "command"), " ")));
    int64_t runs = json_get_count(json, "runs");
    fprintf(stream, ": %" PRId64 " run%s in %s\n", runs, runs == 1 ? "" : "s",
            spell_quantity_at(json, "wall_seconds", "s").text);
    const json_t *trials = json_object_get(json, "trials"), *lines = json_object_get(json, "lines");
    if (json_array_size(trials) > 0)
        print_trials(stream, trials);
    fprintf(stream, "\n%s\n",
            json_array_size(lines) > 0    ? "Measured:"
            : json_array_size(trials) > 0 ? "No change paid."
            : left->findings.count > 0    ? "No finding can be tried without an edit."
                                          : "No findings: there is nothing to try.");
    print_step(stream, "Before:", json_object_get(json, "before"));
    if (json_array_size(lines) > 0) {
        print_step(stream, "After:", json_object_get(json, "after"));
        terminal_print(stream, STYLE_GREEN, "  Saves:   %s of the energy, and %s of the time\n",
                       spell_saving(json, "energy", "energy_error"),
                       spell_saving(json, "time", "time_error"));
        print_loss(stream, json_object_get(json, "loss"));
        fputs("\nThe lines to add:\n", stream);
    }
    for (size_t i = 0; i < json_array_size(lines); i++)
        terminal_print(stream, STYLE_BOLD, "  %s\n", json_string_value(json_array_get(lines, i)));
    render_findings(stream, left, SIZE_MAX);
}

static void print_csv(FILE *stream, const json_t *json) {
    static const char *const columns[] = {"code",         "change",  "outcome",      "joules",
                                          "joules_error", "seconds", "saving_share", "loss_change",
                                          "message",      NULL};
    json_t *rows = json_deep_copy(json_object_get(json, "trials")), *row;
    size_t i;
    json_array_foreach(rows, i, row) {
        json_set_number(row, "saving_share",
                        json_get_number(json_object_get(row, "saving"), "energy"));
    }
    csv_table(stream, columns, rows);
    json_decref(rows);
}

/* A run that was cut short is mostly start-up. */
static energy_result without_startup(const energy_result *result) {
    energy_result left = *result;
    finding *kept = arena_keep(xalloc((result->findings.count + 1) * sizeof *kept));
    left.findings = (record_list){kept, 0};
    for (size_t i = 0; i < result->findings.count; i++) {
        const finding *each = (const finding *)result->findings.items + i;
        if (strcmp(each->code, "startup") != 0)
            kept[left.findings.count++] = *each;
    }
    return left;
}

bool render_proof(FILE *stream, output_format format, const void *shown) {
    const shown_proof *self = shown;
    energy_result left = without_startup(self->best);
    json_t *facts = json_object();
    json_set_record(facts, &result_type, left.shape, &left);
    json_object_set(self->json, "findings", json_object_get(facts, "findings"));
    json_decref(facts);
    if (format != FORMAT_TEXT)
        return render_json(stream, format,
                           &(shown_json){&(json_views){.csv = print_csv}, self->json});
    print_text(stream, self->json, &left);
    render_json_warnings(stream, format, self->json);
    return true;
}
