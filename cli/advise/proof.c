/* Each change is tried on top of those that paid, and the findings of that run choose the next.
 * The last two runs repeat the best and the first, so that a drift falls on both alike. */
#include "advise/proof.h"

#include "advise/hook.h"
#include "analysis/stages.h"
#include "common/arena.h"
#include "common/json.h"
#include "core/interrupt.h"
#include "core/output.h"
#include "render/energy.h"
#include "render/proof.h"
#include "run/trial.h"
#include "store/secrets.h"
#include "store/tuning_rank.h"

#include <math.h>
#include <string.h>

/* Rounding and another dropout move the mean of the first losses by far less. */
#define MOST_LOSS_CHANGE 0.05
/* Another step holds at least twice, or at most half, as many backward passes. */
#define MOST_PASS_RATIO 1.5

/* In the order in which they are tried: the quick ones first. sitecustomize.py makes them. */
static const struct {
    const char *name, *code;
    const char *evidence; /* a word of the finding's message */
} changes[] = {{"tf32", "no_tensor_cores", ""},
               {"workers", "idle_gaps", ""},
               {"pin_memory", "slow_copies", "host"},
               {"pin_memory", "idle_gaps", ""},
               {"fused_optimizer", "unfused_optimizer", ""},
               {"channels_last", "slow_copies", "layout"},
               {"compile", "unfused_elementwise", ""},
               {"compile", "slow_copies", "casts"},
               {"cuda_graphs", "launch_bound", ""}};

typedef struct {
    const char *changes;
    cli_trial trial;
    hook_report report;
} variant;

typedef struct {
    const cli_arguments *arguments;
    cli_trials trials;
    variant first, best;
    json_t *json, *tried;
} proof;

static const energy_row *step_of(const variant *self) {
    bool has_run = self->trial.outcome == ERG_TUNE_OUTCOME_VALID;
    return has_run ? result_row(&self->trial.result, TABLE_STEP) : NULL;
}

static int run(proof *self, const char *name, const char *wanted, variant *done) {
    hook_ask_for(done->changes = wanted);
    text_list command = {(const char *const *)self->arguments->operands,
                         (size_t)self->arguments->operand_count};
    int status = cli_trials_run(&self->trials, name, command, &done->trial);
    const energy_row *step = step_of(done);
    done->report = hook_take_report(self->trials.folder,
                                    step ? (double)step->count * step->energy.seconds / 2 : 0);
    return status;
}

static void set_figures(json_t *object, erg_tune_figures figures) {
    json_set_number(object, "joules", figures.joules);
    json_set_number(object, "joules_error", figures.joules_error);
    json_set_number(object, "seconds", figures.seconds);
    json_set_number(object, "seconds_error", figures.seconds_error);
}

/* Of the step, in one run or two. */
static json_t *figures_of(const variant *self, const variant *again) {
    erg_tune_figures visits[] = {cli_trial_figures(step_of(self), 1),
                                 cli_trial_figures(step_of(again ? again : self), 1)};
    json_t *object = json_object();
    set_figures(object, erg_tune_pool(visits, again ? 2 : 1));
    json_set_method(object, step_of(self)->energy.method);
    json_set_count(object, "runs", again ? 2 : 1);
    return object;
}

static size_t common_losses(const variant *a, const variant *b) {
    return a->report.loss_count < b->report.loss_count ? a->report.loss_count
                                                       : b->report.loss_count;
}

/* The mean difference of the first losses, over their mean size. A loss that is not finite in one
 * run alone makes it infinite. */
static double loss_change(const variant *before, const variant *after) {
    double differences = 0, sizes = 0;
    for (size_t i = 0; i < common_losses(before, after); i++) {
        double old = before->report.losses[i], now = after->report.losses[i];
        if (isfinite(old) && !isfinite(now))
            return INFINITY;
        differences += isfinite(old) ? fabs(now - old) : 0;
        sizes += isfinite(old) ? fabs(old) : 0;
    }
    return differences / sizes;
}

/* A change must not be credited with finding a smaller part of the program as the step. */
static bool has_same_step(const variant *before, const variant *after) {
    const energy_row *old = step_of(before), *now = step_of(after);
    if (!now)
        return false;
    if (before->trial.is_whole && after->trial.is_whole)
        return repeats_match(old->repeats, now->repeats);
    double ratio = old->energy.seconds / before->report.pass_seconds /
                   (now->energy.seconds / after->report.pass_seconds);
    return !(fmax(ratio, 1 / ratio) > MOST_PASS_RATIO);
}

static bool took_effect(const variant *self, const char *change) {
    for (size_t i = 0; i < self->report.line_count; i++)
        if (strcmp(self->report.lines[i].change, change) == 0)
            return true;
    return false;
}

/* Fills in the row's figures, and returns its outcome. */
static const char *judge(const proof *self, const char *change, const variant *after, json_t *row) {
    json_set_string(row, "message", after->trial.message);
    if (after->trial.outcome != ERG_TUNE_OUTCOME_VALID)
        return "failed";
    if (!took_effect(after, change))
        return "no_effect";
    if (!has_same_step(&self->best, after))
        return "other_step";
    json_t *before = figures_of(&self->best, NULL);
    json_t *figures = figures_of(after, NULL);
    json_object_update(row, figures);
    json_decref(figures);
    json_t *saving = tuning_set_saving_between(row, row, before);
    json_decref(before);
    double loss = loss_change(&self->first, after);
    json_set_number(row, "loss_change", isinf(loss) ? NAN : loss);
    if (loss > MOST_LOSS_CHANGE)
        return "loss_changed";
    bool pays = json_get_number(saving, "energy") > json_get_number(saving, "energy_error");
    return pays ? "kept" : "no_saving";
}

static void forget(proof *self, variant *done) {
    if (done->changes != self->first.changes)
        result_destroy(&done->trial.result);
}

static int try_change(proof *self, const char *change, const finding *cause) {
    variant after;
    int status =
        run(self, change, intern_own(text_format("%s %s", self->best.changes, change)), &after);
    if (after.trial.outcome != ERG_TUNE_OUTCOME_NOT_RUN) {
        json_t *row = json_append_object(self->tried);
        json_set_string(row, "change", change);
        json_set_string(row, "code", cause->code);
        const char *outcome = judge(self, change, &after, row);
        json_set_string(row, "outcome", outcome);
        if (strcmp(outcome, "kept") == 0) {
            variant replaced = self->best;
            self->best = after;
            after = replaced;
        }
    }
    forget(self, &after);
    return status;
}

static bool was_tried(const proof *self, const char *change) {
    for (size_t i = 0; i < json_array_size(self->tried); i++)
        if (strcmp(json_get_string(json_array_get(self->tried, i), "change"), change) == 0)
            return true;
    return false;
}

/* The first untried change that a finding of the best run calls for; or NULL. */
static const char *next_change(const proof *self, const finding **cause) {
    const record_list *found = &self->best.trial.result.findings;
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        for (size_t j = 0; j < found->count && !was_tried(self, changes[i].name); j++) {
            *cause = (const finding *)found->items + j;
            if (strcmp((*cause)->code, changes[i].code) == 0 &&
                strstr((*cause)->message, changes[i].evidence))
                return changes[i].name;
        }
    return NULL;
}

static void describe_loss(json_t *object, const variant *before, const variant *after,
                          const variant *again) {
    size_t count = common_losses(before, after);
    if (count == 0) {
        json_object_set_new(object, "loss", json_null());
        return;
    }
    json_t *loss = json_set_object(object, "loss");
    json_set_count(loss, "count", (int64_t)count);
    json_set_number(loss, "before", before->report.losses[count - 1]);
    json_set_number(loss, "after", after->report.losses[count - 1]);
    json_set_number(loss, "change", loss_change(before, after));
    json_set_number(loss, "repeat_change", again ? loss_change(before, again) : NAN);
}

static const variant *if_repeated(proof *self, const variant *once, const variant *again) {
    if (has_same_step(once, again))
        return again;
    if (again->trial.outcome != ERG_TUNE_OUTCOME_NOT_RUN)
        json_warn(self->json, "not_repeated",
                  "a second run failed or had another step, so a figure is from one run%s%s",
                  *again->trial.message ? ": " : "", again->trial.message);
    return NULL;
}

static int confirm(proof *self, int status) {
    variant best = {0}, first = {0};
    if (status == CLI_EXIT_OK && !cli_was_interrupted())
        status = run(self, "with the changes again", self->best.changes, &best);
    if (status == CLI_EXIT_OK && !cli_was_interrupted())
        status = run(self, "unchanged again", "", &first);
    const variant *first_again = if_repeated(self, &self->first, &first);
    json_t *before = figures_of(&self->first, first_again);
    json_t *after = figures_of(&self->best, if_repeated(self, &self->best, &best));
    json_object_set_new(self->json, "before", before);
    json_object_set_new(self->json, "after", after);
    tuning_set_saving_between(self->json, after, before);
    describe_loss(self->json, &self->first, &self->best, first_again);
    result_destroy(&best.trial.result);
    result_destroy(&first.trial.result);
    return status;
}

static int try_all(proof *self) {
    int status = CLI_EXIT_OK;
    const finding *cause;
    for (const char *change; self->first.report.has_torch && status == CLI_EXIT_OK &&
                             !cli_was_interrupted() && (change = next_change(self, &cause));)
        status = try_change(self, change, cause);
    json_t *lines = json_set_array(self->json, "lines");
    for (size_t i = 0; i < self->best.report.line_count; i++)
        json_array_append_new(lines, json_text(self->best.report.lines[i].text));
    json_object_set_new(self->json, "before", figures_of(&self->first, NULL));
    static const char *const unknown[] = {"after", "saving", "loss"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        json_object_set_new(self->json, unknown[i], json_null());
    return *self->best.changes ? confirm(self, status) : status;
}

static int report(proof *self, double start) {
    text_list command = secrets_redact((text_list){(const char *const *)self->arguments->operands,
                                                   (size_t)self->arguments->operand_count});
    json_t *words = json_set_array(self->json, "command");
    for (size_t i = 0; i < command.count; i++)
        json_array_append_new(words, json_text(command.items[i]));
    json_set_count(self->json, "runs", self->trials.count);
    json_set_number(self->json, "wall_seconds", erg_now() - start);
    if (cli_was_interrupted())
        json_warn(self->json, "interrupted", "interrupted: these are the results so far");
    if (!self->first.report.has_torch)
        json_warn(self->json, "not_pytorch",
                  "no change was tried: that takes PyTorch, in a Python that reads PYTHONPATH");
    json_warn_energy(self->json, &step_of(&self->best)->energy, UINT32_MAX, NULL);
    return cli_output(self->arguments, render_proof,
                      &(shown_proof){self->json, &self->best.trial.result});
}

static int prove(proof *self) {
    double start = erg_now();
    cli_note("running the program several times, each until %s of steady steps, with its output "
             "hidden; it will write whatever files it usually does",
             spell_quantity(self->trials.steady_seconds, "s").text);
    int status = run(self, "unchanged", intern(""), &self->first);
    self->best = self->first;
    if (status != CLI_EXIT_OK || cli_was_interrupted())
        return CLI_EXIT_FAILURE;
    if (self->first.trial.outcome != ERG_TUNE_OUTCOME_VALID)
        return cli_fail("the program failed, unchanged: %s", self->first.trial.message);
    const warning_entry *untraced = warnings_find(self->first.trial.result.warnings, "no_kernels");
    if (untraced)
        return cli_fail("%s", untraced->message);
    if (!step_of(&self->first))
        return cli_fail("the program has no steady step to measure, which takes at least 7 alike");
    status = try_all(self);
    int written = report(self, start);
    return status != CLI_EXIT_OK || cli_was_interrupted() ? CLI_EXIT_FAILURE : written;
}

int cli_prove_findings(const cli_arguments *arguments, double steady_seconds) {
    proof self = {arguments,
                  {arguments->device, .steady_seconds = steady_seconds},
                  .json = json_result_create()};
    self.tried = json_set_array(self.json, "trials");
    int status = cli_trials_open(&self.trials);
    if (status == CLI_EXIT_OK)
        status = hook_install(self.trials.folder);
    if (status == CLI_EXIT_OK)
        status = prove(&self);
    cli_trials_close(&self.trials);
    forget(&self, &self.best);
    result_destroy(&self.first.trial.result);
    json_decref(self.json);
    return status;
}
