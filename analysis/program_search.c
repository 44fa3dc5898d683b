#include "analysis/program_search.h"

#include "analysis/stages.h"
#include "common/arena.h"
#include "common/text.h"

#include <gpuerg_private.h>

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* One that is within this many errors of the winner gets a second run. */
#define SECOND_CHANCE 4
#define REGION_TOLERANCE 0.25

enum { DEFAULT_FINALISTS = 3 };

static const char *find_count(const erg_tune_problem *problem, const char *pattern) {
    for (size_t index = 0; index < problem->parameter_count; index++) {
        const erg_tune_parameter *it = &problem->parameters[index];
        bool counts = !problem->parameter_words[index];
        for (size_t i = 0; i < it->value_count; i++)
            counts &= it->values[i] > 0 && it->values[i] <= UINT32_MAX;
        if (counts && fnmatch(pattern, it->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return it->name;
    }
    return NULL;
}

/* The least energy a step would always be that of the fewest samples. The step is the optimizer's,
 * so it holds every batch whose gradients are accumulated. */
static const char *find_batch(const erg_tune_problem *problem) {
    const char *size = find_count(problem, "@(batch?(?(_)size)|bs)");
    const char *batches = find_count(problem, "?(grad?(ient)_)acc?(um?(ulation))?(_steps)");
    return size && batches ? arena_keep(text_format("%s*%s", size, batches)) : size;
}

static const char *work_expression(const program_search *self) {
    return self->work ? self->work : self->batch ? self->batch : "1";
}

erg_status program_search_start(program_search *self) {
    erg_tune_problem problem = *self->space.problem;
    self->batch = find_batch(&problem);
    self->device = row_of(unknown_energy(NAN));
    /* The amount of work is an expression like any size of a launch. */
    problem.block = "1";
    problem.grid = work_expression(self);
    erg_status status = erg_tune_list(&problem, &self->listing);
    if (status != ERG_OK)
        return status;
    erg_tune_summary summary = ERG_INIT(erg_tune_summary);
    erg_tuning_get_summary(self->listing, &summary);
    self->count = summary.configuration_count;
    self->reference = (size_t)summary.reference;
    self->candidates = arena_keep(xalloc(self->count * sizeof *self->candidates));
    self->entries = arena_keep(xalloc(self->count * sizeof *self->entries));
    for (size_t i = 0; i < self->count; i++) {
        self->candidates[i].configuration = ERG_INIT(erg_tune_configuration);
        erg_tuning_get_configuration(self->listing, i, &self->candidates[i].configuration);
    }
    return ERG_OK;
}

/* A region that comes once a step, as a trainer's callback makes. A run that was ended early may
 * have lost its last launches, so the two counts need not be equal. */
static void take_counted_work(program_run *done, const energy_result *result) {
    const energy_row *first = NULL;
    FOR_ROWS (row, &result->tables[TABLE_REGIONS]) {
        double per_step = (double)row->count / (double)done->step.repeats;
        if (!first && row_work(row) > 0 && fabs(per_step - 1) < REGION_TOLERANCE)
            first = row;
        if (first && row->tags[TAG_REGION] == first->tags[TAG_REGION]) /* on each GPU */
            done->work += row_work(row) / (double)row->count;
    }
    done->unit = first && done->work > 0 ? first->work_unit : NULL;
}

void program_search_add(program_search *self, size_t index, const trial_result *trial) {
    program_candidate *tried = &self->candidates[index];
    if (trial->outcome != ERG_TUNE_OUTCOME_NOT_RUN) {
        tried->outcome = trial->outcome;
        tried->message = trial->message;
    }
    if (trial->outcome == ERG_TUNE_OUTCOME_VALID) {
        const energy_row *step = result_row(&trial->result, TABLE_STEP);
        const energy_row *device = result_row(&trial->result, TABLE_DEVICES);
        program_run *done = &tried->runs[tried->run_count++];
        *done = (program_run){.total = *result_total(&trial->result), .is_whole = trial->is_whole};
        if (step) {
            done->step = *step;
            take_counted_work(done, &trial->result);
        }
        self->device = device ? *device : self->device;
    }
}

static const char *find_counted_unit(const program_search *self) {
    const char *unit = NULL;
    for (const program_candidate *each = self->candidates; each < self->candidates + self->count;
         each++) {
        if (each->outcome != ERG_TUNE_OUTCOME_VALID)
            continue;
        if (!each->runs->unit || (unit && strcmp(unit, each->runs->unit) != 0))
            return NULL;
        unit = each->runs->unit;
    }
    return self->work ? NULL : unit;
}

/* Steps compare unless one is missing, or the same run is cut into different numbers of them, and
 * nothing says how much work each does. A run that was ended early has only its step. */
static bool compares_by_step(const program_search *self) {
    bool are_whole = true, steps_compare = true;
    int64_t repeats = 0;
    for (const program_candidate *each = self->candidates; each < self->candidates + self->count;
         each++) {
        if (each->outcome != ERG_TUNE_OUTCOME_VALID)
            continue;
        const energy_row *step = &each->runs->step;
        are_whole &= each->runs->is_whole;
        repeats = repeats ? repeats : step->repeats;
        steps_compare &= step->count > 0 && (self->batch || repeats_match(repeats, step->repeats));
    }
    return steps_compare || !are_whole || self->work || self->counted_unit;
}

static bool has_work_expression(const program_search *self) {
    return self->is_by_step && !self->counted_unit && (self->work || self->batch);
}

static double work_of(const program_search *self, size_t index) {
    if (self->counted_unit)
        return self->candidates[index].runs->work;
    return has_work_expression(self) ? self->candidates[index].configuration.range.grid[0] : 1;
}

static void enter(program_search *self, size_t index) {
    program_candidate *each = &self->candidates[index];
    erg_tune_figures visits[MOST_PROGRAM_RUNS];
    size_t count = 0;
    for (const program_run *done = each->runs; done < each->runs + each->run_count; done++)
        if (self->is_by_step ? done->step.count > 0 : done->is_whole)
            visits[count++] =
                trial_figures(self->is_by_step ? &done->step : &done->total, work_of(self, index));
    erg_tune_entry *entry = &self->entries[index];
    *entry = each->configuration.entry;
    entry->outcome = each->outcome;
    if (each->outcome == ERG_TUNE_OUTCOME_VALID && count == 0) {
        entry->outcome = ERG_TUNE_OUTCOME_CANNOT_LAUNCH;
        each->message = "it ended without a steady step, which takes at least 7 alike";
    }
    entry->stage =
        count == MOST_PROGRAM_RUNS && self->has_finals ? ERG_TUNE_STAGE_FINAL : ERG_TUNE_STAGE_LONG;
    if (count > 0)
        entry->figures[entry->stage] = erg_tune_pool(visits, count);
}

static void enter_all(program_search *self) {
    self->counted_unit = find_counted_unit(self);
    self->is_by_step = compares_by_step(self);
    for (size_t i = 0; i < self->count; i++)
        enter(self, i);
    for (size_t i = 0; i < self->count && !self->space.problem->reference; i++)
        if (self->entries[self->reference].outcome != ERG_TUNE_OUTCOME_VALID &&
            self->entries[i].outcome == ERG_TUNE_OUTCOME_VALID)
            self->reference = i;
}

bool *program_search_finalists(program_search *self) {
    enter_all(self);
    const erg_tune_options *options = self->space.options;
    bool *chosen = xalloc(self->count * sizeof *chosen), *near = xalloc(self->count * sizeof *near);
    erg_tune_entry *field = xresize(NULL, self->count, sizeof *field);
    for (size_t i = 0; i < self->count; i++) {
        erg_tune_figures figures = self->entries[i].figures[self->entries[i].stage];
        figures.joules_error *= SECOND_CHANCE;
        figures.seconds_error *= SECOND_CHANCE;
        field[i] = (erg_tune_entry){self->entries[i].outcome, .figures = {figures}};
    }
    int64_t best = -1;
    if (options->objective == ERG_TUNE_OBJECTIVE_ENERGY_WITHIN &&
        erg_tune_rank(ERG_TUNE_OBJECTIVE_TIME, 0, field, self->count, &best) == ERG_OK && best >= 0)
        chosen[best] = true;
    for (int place = 0; place < (options->finalists ? options->finalists : DEFAULT_FINALISTS);
         place++) {
        erg_tune_rank(options->objective, options->slowdown, field, self->count, &best);
        for (size_t i = 0; place == 0 && i < self->count; i++)
            near[i] = field[i].is_tied;
        if (best < 0 || (place > 0 && !near[best]))
            break;
        chosen[best] = true;
        field[best].outcome = ERG_TUNE_OUTCOME_NOT_RUN;
    }
    chosen[self->reference] = true;
    free(field);
    free(near);
    return chosen;
}

static const energy_row *row_of_candidate(const program_search *self, size_t index) {
    const program_run *first = self->candidates[index].runs;
    return self->is_by_step ? &first->step : &first->total;
}

static void add_configuration(tuning_result *result, const program_search *self, size_t index) {
    const program_candidate *each = &self->candidates[index];
    erg_tune_configuration shown = each->configuration;
    shown.entry = self->entries[index];
    shown.message = each->message;
    tuning_configuration *added = tuning_add(result, &self->space, index, &shown);
    if (added->outcome == ERG_TUNE_OUTCOME_VALID)
        added->method = row_of_candidate(self, index)->energy.method;
    added->runs = (int64_t)each->run_count;
    added->work_count = work_of(self, index);
}

static const char *unit_of(const program_search *self) {
    if (self->counted_unit)
        return self->counted_unit;
    if (self->work)
        return self->unit ? self->unit : "unit of work";
    return !self->is_by_step ? "run" : self->batch ? "sample" : "step";
}

tuning_result program_search_result(program_search *self, bool is_complete) {
    enter_all(self);
    tuning_result result =
        tuning_start(OF_PROGRAM, &self->space, self->space.options->objective, self->count);
    result.search_id = "program";
    result.unit = unit_of(self);
    result.measured = self->is_by_step ? "step" : "run";
    result.work = has_work_expression(self) ? work_expression(self) : "";
    result.complete = is_complete;
    result.reference_index = (int64_t)self->reference;
    result.device = &self->device;
    result.sensor_calibration_error = sensor_calibration_error(self->device.sensor);
    for (size_t i = 0; i < self->count; i++)
        if (self->entries[i].outcome != ERG_TUNE_OUTCOME_NOT_RUN)
            add_configuration(&result, self, i);
    result.untried_count = (int64_t)(self->count - result.count);
    tuning_finish(&result, "");
    if (result.winner)
        warnings_add_energy(&result.warnings,
                            &row_of_candidate(self, (size_t)result.winner->index)->energy,
                            UINT32_MAX, NULL);
    return result;
}
