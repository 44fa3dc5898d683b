/* Each change is tried on top of those that paid, and the findings of that run choose the next.
 * The last two runs repeat the best and the first, so that a drift falls on both alike. */
#include "advise/proof.h"

#include "advise/hook.h"
#include "common/arena.h"
#include "core/interrupt.h"
#include "core/output.h"
#include "render/proof.h"
#include "run/trial.h"
#include "store/secrets.h"

#include <stdlib.h>

typedef struct {
    const cli_arguments *arguments;
    cli_trials trials;
    change_proof found;
} proof;

static int run(proof *self, const char *name, const char *wanted, program_variant *done) {
    hook_ask_for(done->changes = wanted);
    int status = cli_trials_run(&self->trials, name, cli_operands(self->arguments), &done->trial);
    const energy_row *step = variant_step(done);
    done->report = hook_take_report(self->trials.folder,
                                    step ? (double)step->count * step->energy.seconds / 2 : 0);
    return status;
}

static void forget(proof *self, program_variant *done) {
    if (done->changes != self->found.first.changes)
        result_destroy(&done->trial.result);
}

static int try_change(proof *self, const char *change, const finding *cause) {
    program_variant after;
    int status = run(self, change,
                     intern_own(text_format("%s %s", self->found.best.changes, change)), &after);
    if (after.trial.outcome != ERG_TUNE_OUTCOME_NOT_RUN)
        proof_judge(&self->found, change, cause, &after);
    forget(self, &after);
    return status;
}

static int confirm(proof *self, int status) {
    program_variant best = {0}, first = {0};
    if (status == CLI_EXIT_OK && !cli_was_interrupted())
        status = run(self, "with the changes again", self->found.best.changes, &best);
    if (status == CLI_EXIT_OK && !cli_was_interrupted())
        status = run(self, "unchanged again", "", &first);
    proof_confirm(&self->found, &first, &best);
    result_destroy(&best.trial.result);
    result_destroy(&first.trial.result);
    return status;
}

static int try_all(proof *self) {
    int status = CLI_EXIT_OK;
    const finding *cause;
    for (const char *change; status == CLI_EXIT_OK && !cli_was_interrupted() &&
                             (change = proof_next_change(&self->found, &cause));)
        status = try_change(self, change, cause);
    return *self->found.best.changes ? confirm(self, status) : status;
}

static int report(proof *self, double start) {
    change_proof *found = &self->found;
    found->command = secrets_redact(cli_operands(self->arguments));
    found->runs = self->trials.count;
    found->wall_seconds = erg_now() - start;
    if (cli_was_interrupted())
        warnings_add(&found->warnings, "interrupted", "interrupted: these are the results so far");
    proof_finish(found);
    return cli_output(self->arguments, render_proof, found);
}

static int prove(proof *self) {
    double start = erg_now();
    cli_note("running the program several times, each until %s of steady steps, with its output "
             "hidden; it will write whatever files it usually does",
             spell_quantity(self->trials.options.steady_seconds, "s").text);
    int status = run(self, "unchanged", intern(""), &self->found.first);
    self->found.best = self->found.first;
    if (status != CLI_EXIT_OK || cli_was_interrupted())
        return CLI_EXIT_FAILURE;
    if (self->found.first.trial.outcome != ERG_TUNE_OUTCOME_VALID)
        return cli_fail("the program failed, unchanged: %s", self->found.first.trial.message);
    const warning_entry *untraced =
        warnings_find(self->found.first.trial.result.warnings, "no_kernels");
    if (untraced)
        return cli_fail("%s", untraced->message);
    if (!variant_step(&self->found.first))
        return cli_fail("the program has no steady step to measure, which takes at least 7 alike");
    status = try_all(self);
    int written = report(self, start);
    return status != CLI_EXIT_OK || cli_was_interrupted() ? CLI_EXIT_FAILURE : written;
}

int cli_prove_findings(const cli_arguments *arguments, cli_trial_options options) {
    proof self = {arguments, .trials = {arguments->device, .options = options}};
    int status = cli_trials_open(&self.trials);
    if (status == CLI_EXIT_OK)
        status = hook_install(self.trials.folder);
    if (status == CLI_EXIT_OK)
        status = prove(&self);
    cli_trials_close(&self.trials);
    forget(&self, &self.found.best);
    result_destroy(&self.found.first.trial.result);
    free(self.found.tried);
    return status;
}
