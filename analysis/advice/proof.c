#include "analysis/advice/proof.h"

#include "analysis/stages.h"
#include "analysis/tuning.h"

#include <gpuerg_private.h>

#include <string.h>

/* Rounding and another dropout move the mean of the first losses by far less. */
#define MOST_LOSS_CHANGE 0.05
/* Another step holds at least twice, or at most half, as many backward passes. */
#define MOST_PASS_RATIO 1.5

/* In the order in which they are tried: the quick ones first. sitecustomize.py makes them. */
static const struct {
    const char *name, *code;
    const char *evidence; /* a word of the finding's message */
} changes[] = {{"tf32", "no_tensor_cores", "fp32"},
               {"workers", "idle_gaps", "steps"},
               {"pin_memory", "slow_copies", "host"},
               {"pin_memory", "idle_gaps", "steps"},
               {"fused_optimizer", "unfused_optimizer", ""},
               {"channels_last", "slow_copies", "layout"},
               {"channels_last", "unaligned_matmul", "layout"},
               {"compile", "unfused_elementwise", ""},
               {"compile", "slow_copies", "casts"},
               {"compile", "unaligned_matmul", ""}, /* Inductor pads them */
               {"cuda_graphs", "launch_bound", ""}};

const energy_row *variant_step(const program_variant *self) {
    bool has_run = self->trial.outcome == ERG_TUNE_OUTCOME_VALID;
    return has_run ? result_row(&self->trial.result, TABLE_STEP) : NULL;
}

/* In one run or two. */
static measured_step measure(const program_variant *self, const program_variant *again) {
    erg_tune_figures visits[] = {trial_figures(variant_step(self), 1),
                                 trial_figures(variant_step(again ? again : self), 1)};
    int runs = again ? 2 : 1;
    return (measured_step){erg_tune_pool(visits, (size_t)runs), variant_step(self)->energy.method,
                           runs};
}

static size_t common_losses(const program_variant *a, const program_variant *b) {
    return a->report.loss_count < b->report.loss_count ? a->report.loss_count
                                                       : b->report.loss_count;
}

/* The mean difference of the first losses, over their mean size. A loss that is not finite in one
 * run alone makes it infinite. */
static double loss_change(const program_variant *before, const program_variant *after) {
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
static bool has_same_step(const program_variant *before, const program_variant *after) {
    const energy_row *old = variant_step(before), *now = variant_step(after);
    if (!now)
        return false;
    if (before->trial.is_whole && after->trial.is_whole)
        return repeats_match(old->repeats, now->repeats);
    double ratio = old->energy.seconds / before->report.pass_seconds /
                   (now->energy.seconds / after->report.pass_seconds);
    return !(fmax(ratio, 1 / ratio) > MOST_PASS_RATIO);
}

static bool took_effect(const program_variant *self, const char *change) {
    for (size_t i = 0; i < self->report.line_count; i++)
        if (strcmp(self->report.lines[i].change, change) == 0)
            return true;
    return false;
}

/* Fills in the row's figures, and returns its outcome. */
static const char *judge(const change_proof *self, const program_variant *after,
                         tried_change *row) {
    if (after->trial.outcome != ERG_TUNE_OUTCOME_VALID)
        return "failed";
    if (!took_effect(after, row->change))
        return "no_effect";
    if (!has_same_step(&self->best, after))
        return "other_step";
    measured_step before = measure(&self->best, NULL);
    row->step = measure(after, NULL);
    row->saving = saving_between(&before.figures, &row->step.figures, row->step.method);
    row->loss_change = loss_change(&self->first, after);
    if (row->loss_change > MOST_LOSS_CHANGE)
        return "loss_changed";
    return row->saving.energy > row->saving.energy_error ? "kept" : "no_saving";
}

void proof_judge(change_proof *self, const char *change, const finding *cause,
                 program_variant *after) {
    tried_change row = {change, cause->code, .message = after->trial.message,
                        .saving = {NAN, NAN, NAN, NAN}};
    row.outcome = judge(self, after, &row);
    self->tried = xgrow(self->tried, self->tried_count, sizeof row);
    self->tried[self->tried_count++] = row;
    if (strcmp(row.outcome, "kept") == 0) {
        program_variant replaced = self->best;
        self->best = *after;
        *after = replaced;
    }
}

static bool was_tried(const change_proof *self, const char *change) {
    for (size_t i = 0; i < self->tried_count; i++)
        if (strcmp(self->tried[i].change, change) == 0)
            return true;
    return false;
}

const char *proof_next_change(const change_proof *self, const finding **cause) {
    const record_list *found = &self->best.trial.result.findings;
    for (size_t i = 0; self->first.report.has_torch && i < COUNT_OF(changes); i++)
        for (size_t j = 0; j < found->count && !was_tried(self, changes[i].name); j++) {
            *cause = (const finding *)found->items + j;
            if (strcmp((*cause)->code, changes[i].code) == 0 &&
                strstr((*cause)->message, changes[i].evidence))
                return changes[i].name;
        }
    return NULL;
}

static const program_variant *if_repeated(change_proof *self, const program_variant *once,
                                          const program_variant *again) {
    if (has_same_step(once, again))
        return again;
    if (again->trial.outcome != ERG_TUNE_OUTCOME_NOT_RUN)
        warnings_add(&self->warnings, "not_repeated",
                     "a second run failed or had another step, so a figure is from one run%s%s",
                     *again->trial.message ? ": " : "", again->trial.message);
    return NULL;
}

void proof_confirm(change_proof *self, const program_variant *first, const program_variant *best) {
    first = if_repeated(self, &self->first, first);
    self->before = measure(&self->first, first);
    self->after = measure(&self->best, if_repeated(self, &self->best, best));
    self->saving = saving_between(&self->before.figures, &self->after.figures, self->after.method);
    size_t count = common_losses(&self->first, &self->best);
    if (count > 0)
        self->loss = (loss_check){
            count, self->first.report.losses[count - 1], self->best.report.losses[count - 1],
            loss_change(&self->first, &self->best), first ? loss_change(&self->first, first) : NAN};
}

void proof_finish(change_proof *self) {
    if (!self->before.runs)
        self->before = measure(&self->first, NULL);
    if (!self->first.report.has_torch)
        warnings_add(&self->warnings, "not_pytorch",
                     "no change was tried: that takes PyTorch, in a Python that reads PYTHONPATH");
    warnings_add_energy(&self->warnings, &variant_step(&self->best)->energy, UINT32_MAX, NULL);
}
