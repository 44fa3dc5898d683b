#include "render/proof.h"

#include "analysis/advice/proof.h"
#include "common/arena.h"
#include "common/json.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/findings.h"
#include "render/record.h"
#include "render/table.h"
#include "render/terminal.h"

#include <math.h>
#include <string.h>

static const char *verdict_of(const tried_change *trial) {
    const char *outcome = trial->outcome;
    if (strcmp(outcome, "no_saving") == 0 && trial->saving.energy > 0)
        return "within the error";
    static const char *const words[][2] = {{"no_saving", "did not pay"},
                                           {"no_effect", "found nothing to change"},
                                           {"other_step", "its step cannot be compared"},
                                           {"loss_changed", "changed the loss"}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(outcome, words[i][0]) == 0)
            return words[i][1];
    return outcome;
}

static const char *spell_saving(double part, double error) {
    return isfinite(part) ? intern_own(text_format("%.1f%% ± %.1f%%", 100 * part, 100 * error))
                          : "";
}

static void print_trials(FILE *stream, const change_proof *proof) {
    static const text_column columns[] = {{"Finding", ALIGN_LEFT}, {"Change", ALIGN_LEFT},
                                          {"Step", ALIGN_RIGHT},   {"Time", ALIGN_RIGHT},
                                          {"Saves", ALIGN_RIGHT},  {"Result", ALIGN_LEFT}};
    fputs("\nEach on top of those that were kept:\n", stream);
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    const tried_change *end = proof->tried + proof->tried_count;
    for (const tried_change *it = proof->tried; it < end; it++) {
        const erg_tune_figures *figures = &it->step.figures;
        bool has_figures = it->step.runs && !isnan(figures->joules);
        text_table_add(&table, "%s", it->code);
        text_table_add(&table, "%s", it->change);
        text_table_add(&table, "%s", has_figures ? spell_quantity(figures->joules, "J").text : "");
        text_table_add(&table, "%s", has_figures ? spell_quantity(figures->seconds, "s").text : "");
        text_table_add(&table, "%s", spell_saving(it->saving.energy, it->saving.energy_error));
        text_table_add(&table, "%s", verdict_of(it));
    }
    text_table_finish(&table, stream);
    for (const tried_change *it = proof->tried; it < end; it++)
        if (*it->message)
            terminal_print(stream, STYLE_PLAIN, "\nWith %s: %s\n", it->change, it->message);
}

static void print_step(FILE *stream, const char *heading, const measured_step *step) {
    fprintf(stream, "  %-8s %s in %s a step\n", heading,
            spell_measured(&step->figures, step->method).text,
            spell_quantity(step->figures.seconds, "s").text);
}

static void print_loss(FILE *stream, const loss_check *loss) {
    if (loss->count == 0) {
        fputs("  Loss:    none was seen, so the results are unchecked\n", stream);
        return;
    }
    fprintf(stream, "  Loss:    %g, was %g, at pass %zu", loss->after, loss->before, loss->count);
    if (isfinite(loss->change))
        fprintf(stream, "; differs by %.2g%% on average", 100 * loss->change);
    if (isfinite(loss->repeat_change))
        fprintf(stream, " (%.2g%% between unchanged runs)", 100 * loss->repeat_change);
    fputc('\n', stream);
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

static void print_text(FILE *stream, const void *subject) {
    const change_proof *proof = subject;
    energy_result left = without_startup(&proof->best.trial.result);
    const hook_report *made = &proof->best.report;
    terminal_print(stream, STYLE_BOLD, "%s", spell_texts(proof->command, " "));
    fprintf(stream, ": %d run%s in %s\n", proof->runs, proof->runs == 1 ? "" : "s",
            spell_quantity(proof->wall_seconds, "s").text);
    if (proof->tried_count > 0)
        print_trials(stream, proof);
    fprintf(stream, "\n%s\n",
            proof->after.runs         ? "Measured:"
            : proof->tried_count > 0  ? "No change paid."
            : left.findings.count > 0 ? "No finding can be tried without an edit."
                                      : "No findings: there is nothing to try.");
    print_step(stream, "Before:", &proof->before);
    if (proof->after.runs) {
        print_step(stream, "After:", &proof->after);
        terminal_print(stream, STYLE_GREEN, "  Saves:   %s of the energy, and %s of the time\n",
                       spell_saving(proof->saving.energy, proof->saving.energy_error),
                       spell_saving(proof->saving.time, proof->saving.time_error));
        print_loss(stream, &proof->loss);
        fputs("\nThe lines to add:\n", stream);
    }
    for (size_t i = 0; i < made->line_count; i++)
        terminal_print(stream, STYLE_BOLD, "  %s\n", made->lines[i].text);
    render_findings(stream, &left, SIZE_MAX);
}

static void set_step(json_t *object, const measured_step *step) {
    json_set_record(object, &figures_type, 0, &step->figures);
    json_set_method(object, step->method);
    json_set_count(object, "runs", step->runs);
}

static void add_trial(json_t *list, const tried_change *trial) {
    json_t *row = json_append_object(list);
    json_set_string(row, "change", trial->change);
    json_set_string(row, "code", trial->code);
    json_set_string(row, "message", trial->message);
    if (trial->step.runs) {
        set_step(row, &trial->step);
        json_set_record(json_set_object(row, "saving"), &saving_type, 0, &trial->saving);
        json_set_number(row, "loss_change", trial->loss_change);
    }
    json_set_string(row, "outcome", trial->outcome);
}

static void set_loss(json_t *object, const loss_check *loss) {
    json_set_count(object, "count", (int64_t)loss->count);
    json_set_number(object, "before", loss->before);
    json_set_number(object, "after", loss->after);
    json_set_number(object, "change", loss->change);
    json_set_number(object, "repeat_change", loss->repeat_change);
}

static void set_proof(json_t *root, const void *subject) {
    const change_proof *proof = subject;
    energy_result left = without_startup(&proof->best.trial.result);
    json_t *trials = json_set_array(root, "trials");
    for (size_t i = 0; i < proof->tried_count; i++)
        add_trial(trials, &proof->tried[i]);
    json_t *lines = json_set_array(root, "lines");
    for (size_t i = 0; i < proof->best.report.line_count; i++)
        json_array_append_new(lines, json_text(proof->best.report.lines[i].text));
    set_step(json_set_object(root, "before"), &proof->before);
    static const char *const unknown[] = {"after", "saving", "loss"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        json_object_set_new(root, unknown[i], json_null());
    if (proof->after.runs) {
        set_step(json_set_object(root, "after"), &proof->after);
        json_set_record(json_set_object(root, "saving"), &saving_type, 0, &proof->saving);
    }
    if (proof->loss.count)
        set_loss(json_set_object(root, "loss"), &proof->loss);
    json_set_field(root, &(field_spec)FIELD(change_proof, command, TEXTS, IN_ANY), proof);
    json_set_count(root, "runs", proof->runs);
    json_set_number(root, "wall_seconds", proof->wall_seconds);
    FOR_FIELDS (field, &result_type)
        if (strcmp(field->key, "findings") == 0)
            json_set_field(root, field, &left);
}

static void print_csv(FILE *stream, json_t *json, const void *subject) {
    (void)subject;
    static const char *const columns[] = {"code",         "change",  "outcome",      "joules",
                                          "joules_error", "seconds", "saving_share", "loss_change",
                                          "message",      NULL};
    json_t *rows = json_object_get(json, "trials"), *row;
    size_t i;
    json_array_foreach(rows, i, row) {
        json_set_number(row, "saving_share",
                        json_get_number(json_object_get(row, "saving"), "energy"));
    }
    csv_table(stream, columns, rows);
}

bool render_proof(FILE *stream, output_format format, const void *subject) {
    static const result_views views = {print_text, set_proof, .from_json = print_csv};
    return render_views(stream, format, &views, subject, ((const change_proof *)subject)->warnings);
}
