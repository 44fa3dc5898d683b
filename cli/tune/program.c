/* Every configuration runs once, and then those that could win run again in the opposite order. */
#include "tune/program.h"

#include "analysis/stages.h"
#include "common/arena.h"
#include "common/json.h"
#include "core/interrupt.h"
#include "core/output.h"
#include "render/energy.h"
#include "render/tuning.h"
#include "render/tuning_json.h"
#include "run/trial.h"
#include "store/secrets.h"
#include "store/tuning.h"
#include "store/tuning_rank.h"
#include "tune/problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* One that is within this many errors of the winner gets a second run. */
#define SECOND_CHANCE 4
#define REGION_TOLERANCE 0.25

enum { MOST_RUNS = 2, DEFAULT_FINALISTS = 3 };

/* What is kept of a run. */
typedef struct {
    energy_row step, total; /* the step's count is 0 without one */
    bool is_whole;
    double work;      /* of a step, as its regions count it */
    const char *unit; /* of that; or NULL */
} program_run;

typedef struct {
    erg_tune_configuration configuration;
    erg_tune_outcome outcome;
    const char *message;
    program_run runs[MOST_RUNS];
    size_t run_count;
} candidate;

typedef struct {
    const cli_tune_request *request;
    cli_trials trials;
    candidate *candidates;
    erg_tune_entry *entries;
    size_t count, reference;
    const char *batch;        /* the parameter that is taken for a step's samples, or NULL */
    const char *counted_unit; /* in which the regions of all count their work, or NULL */
    bool is_by_step;
    bool has_finals; /* or else a finalist without its second run would lose to any that had one */
    double deadline;
    energy_row device;
} search;

static const char *word_of(const search *self, size_t index, size_t parameter) {
    const cli_tune_parameter *item = &self->request->parameters.items[parameter];
    int64_t value = self->candidates[index].configuration.values[parameter];
    return item->words ? item->words[value] : intern_own(text_format("%" PRId64, value));
}

static bool starts_with_mark(const char *text, const char *name) {
    size_t length = strlen(name);
    return text[0] == '{' && strncmp(text + 1, name, length) == 0 && text[length + 1] == '}';
}

/* Other braces stay as they are, and a value is not searched again. */
static const char *fill_in(const search *self, size_t index, const char *word) {
    const cli_tune_parameters *parameters = &self->request->parameters;
    text_buffer text;
    text_buffer_open(&text);
    while (*word) {
        size_t i = 0;
        while (i < parameters->count && !starts_with_mark(word, parameters->items[i].name))
            i++;
        if (i == parameters->count) {
            fputc(*word++, text.stream);
        } else {
            fputs(word_of(self, index, i), text.stream);
            word += strlen(parameters->items[i].name) + 2;
        }
    }
    return intern_own(text_buffer_close(&text));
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

static int run(search *self, size_t index) {
    const cli_arguments *common = &self->request->common;
    const char **words = arena_keep(xalloc((size_t)common->operand_count * sizeof *words));
    for (int i = 0; i < common->operand_count; i++)
        words[i] = fill_in(self, index, common->operands[i]);
    const char *name = intern_own(text_format("configuration %zu of %zu", index + 1, self->count));
    cli_trial trial;
    int status = cli_trials_run(&self->trials, name,
                                (text_list){words, (size_t)common->operand_count}, &trial);
    candidate *tried = &self->candidates[index];
    if (trial.outcome != ERG_TUNE_OUTCOME_NOT_RUN) {
        tried->outcome = trial.outcome;
        tried->message = trial.message;
    }
    if (trial.outcome == ERG_TUNE_OUTCOME_VALID) {
        const energy_row *step = result_row(&trial.result, TABLE_STEP);
        const energy_row *device = result_row(&trial.result, TABLE_DEVICES);
        program_run *done = &tried->runs[tried->run_count++];
        *done = (program_run){.total = *result_total(&trial.result), .is_whole = trial.is_whole};
        if (step) {
            done->step = *step;
            take_counted_work(done, &trial.result);
        }
        self->device = device ? *device : self->device;
    }
    result_destroy(&trial.result);
    return status;
}

static bool may_go_on(const search *self) {
    return !cli_was_interrupted() && erg_now() < self->deadline;
}

static const char *find_counted_unit(const search *self) {
    const char *unit = NULL;
    for (const candidate *each = self->candidates; each < self->candidates + self->count; each++) {
        if (each->outcome != ERG_TUNE_OUTCOME_VALID)
            continue;
        if (!each->runs->unit || (unit && strcmp(unit, each->runs->unit) != 0))
            return NULL;
        unit = each->runs->unit;
    }
    return self->request->work ? NULL : unit;
}

/* Steps compare unless one is missing, or the same run is cut into different numbers of them, and
 * nothing says how much work each does. A run that was ended early has only its step. */
static bool compares_by_step(const search *self) {
    bool are_whole = true, steps_compare = true;
    int64_t repeats = 0;
    for (const candidate *each = self->candidates; each < self->candidates + self->count; each++) {
        if (each->outcome != ERG_TUNE_OUTCOME_VALID)
            continue;
        const energy_row *step = &each->runs->step;
        are_whole &= each->runs->is_whole;
        repeats = repeats ? repeats : step->repeats;
        steps_compare &= step->count > 0 && (self->batch || repeats_match(repeats, step->repeats));
    }
    return steps_compare || !are_whole || self->request->work || self->counted_unit;
}

static bool has_work_expression(const search *self) {
    return self->is_by_step && !self->counted_unit && (self->request->work || self->batch);
}

static double work_of(const search *self, size_t index) {
    if (self->counted_unit)
        return self->candidates[index].runs->work;
    return has_work_expression(self) ? self->candidates[index].configuration.range.grid[0] : 1;
}

static void enter(search *self, size_t index) {
    candidate *each = &self->candidates[index];
    erg_tune_figures visits[MOST_RUNS];
    size_t count = 0;
    for (const program_run *done = each->runs; done < each->runs + each->run_count; done++)
        if (self->is_by_step ? done->step.count > 0 : done->is_whole)
            visits[count++] = cli_trial_figures(self->is_by_step ? &done->step : &done->total,
                                                work_of(self, index));
    erg_tune_entry *entry = &self->entries[index];
    *entry = each->configuration.entry;
    entry->outcome = each->outcome;
    if (each->outcome == ERG_TUNE_OUTCOME_VALID && count == 0) {
        entry->outcome = ERG_TUNE_OUTCOME_CANNOT_LAUNCH;
        each->message = "it ended without a steady step, which takes at least 7 alike";
    }
    entry->stage =
        count == MOST_RUNS && self->has_finals ? ERG_TUNE_STAGE_FINAL : ERG_TUNE_STAGE_LONG;
    if (count > 0)
        entry->figures[entry->stage] = erg_tune_pool(visits, count);
}

static void enter_all(search *self) {
    self->counted_unit = find_counted_unit(self);
    self->is_by_step = compares_by_step(self);
    for (size_t i = 0; i < self->count; i++)
        enter(self, i);
    for (size_t i = 0; i < self->count && !self->request->problem.reference; i++)
        if (self->entries[self->reference].outcome != ERG_TUNE_OUTCOME_VALID &&
            self->entries[i].outcome == ERG_TUNE_OUTCOME_VALID)
            self->reference = i;
}

/* The reference, the best few of those that are near the winner, and the fastest if it sets a
 * limit. The caller frees the marks. */
static bool *choose_finalists(const search *self) {
    const erg_tune_options *options = &self->request->options;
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

/* The reference runs first and last. */
static size_t in_turn(size_t turn, size_t reference) {
    return turn == 0 ? reference : turn - (turn <= reference);
}

static int run_all(search *self) {
    int status = CLI_EXIT_OK;
    size_t first = self->reference;
    for (size_t turn = 0; turn < self->count && status == CLI_EXIT_OK && may_go_on(self); turn++)
        status = run(self, in_turn(turn, first));
    /* A finalist that fails lets another in. */
    for (bool has_failure = true; has_failure && status == CLI_EXIT_OK;) {
        has_failure = false;
        enter_all(self);
        bool *chosen = choose_finalists(self);
        for (size_t turn = self->count; turn-- > 0 && status == CLI_EXIT_OK && may_go_on(self);) {
            size_t index = in_turn(turn, first);
            const candidate *each = &self->candidates[index];
            if (chosen[index] && each->outcome == ERG_TUNE_OUTCOME_VALID && each->run_count == 1) {
                status = run(self, index);
                has_failure |= each->outcome != ERG_TUNE_OUTCOME_VALID;
            }
        }
        free(chosen);
    }
    self->has_finals = status == CLI_EXIT_OK && may_go_on(self);
    enter_all(self);
    return status;
}

static void add_configuration(json_t *list, const search *self, const finished_search *problem,
                              size_t index) {
    const candidate *each = &self->candidates[index];
    erg_tune_configuration shown = each->configuration;
    shown.entry = self->entries[index];
    shown.message = each->message;
    json_t *object = tuning_add_configuration(list, problem, index, &shown, ERG_METHOD_NONE);
    json_object_set_new(object, "grid", json_null());
    json_object_set_new(object, "block", json_null());
    const energy_row *row = self->is_by_step ? &each->runs->step : &each->runs->total;
    if (shown.entry.outcome == ERG_TUNE_OUTCOME_VALID)
        json_set_method(object, row->energy.method);
    json_set_count(object, "runs", (int64_t)each->run_count);
    json_set_number(object, "work_count", work_of(self, index));
}

static void add_warnings(json_t *result, const search *self, size_t untried) {
    if (cli_was_interrupted())
        json_warn(result, "interrupted", "interrupted: these are the results so far");
    else if (untried)
        json_warn(result, "partial_search",
                  "%zu configurations were not tried within the limit, so a better one may exist",
                  untried);
    int64_t winner = json_get_count(json_object_get(result, "winner"), "index");
    if (winner < 0)
        return;
    const program_run *best = self->candidates[winner].runs;
    json_warn_energy(result, self->is_by_step ? &best->step.energy : &best->total.energy,
                     UINT32_MAX, NULL);
}

static const char *unit_of(const search *self) {
    if (self->counted_unit)
        return self->counted_unit;
    if (self->request->work)
        return self->request->unit ? self->request->unit : "unit of work";
    return !self->is_by_step ? "run" : self->batch ? "sample" : "step";
}

static json_t *describe(const search *self, const finished_search *problem) {
    const cli_tune_request *request = self->request;
    const erg_tune_options *options = &request->options;
    text_list command = secrets_redact((text_list){(const char *const *)request->common.operands,
                                                   (size_t)request->common.operand_count});
    json_t *result = json_result_create();
    json_set_count(result, "tune_version", TUNING_VERSION);
    json_set_string(result, "search_id", "program");
    json_set_string(result, "file", spell_texts(command, " "));
    json_set_string(result, "unit", unit_of(self));
    json_set_string(result, "measured", self->is_by_step ? "step" : "run");
    json_set_string(result, "work", has_work_expression(self) ? request->problem.grid : "");
    json_set_string(result, "objective", erg_tune_objective_name(options->objective));
    json_set_number(result, "max_slowdown",
                    options->objective == ERG_TUNE_OBJECTIVE_ENERGY_WITHIN ? options->slowdown
                                                                           : NAN);
    json_set_count(result, "shard", 0);
    json_set_count(result, "shard_count", 1);
    json_set_flag(result, "complete", !cli_was_interrupted());
    json_set_count(result, "configuration_count", (int64_t)self->count);
    json_set_count(result, "reference_index", (int64_t)self->reference);
    json_t *device = json_set_object(result, "device");
    json_set_string(device, "name", self->device.name);
    json_set_string(device, "sensor", self->device.sensor);
    json_set_calibration(result, self->device.sensor);
    json_t *list = json_set_array(result, "configurations");
    for (size_t i = 0; i < self->count; i++)
        if (self->entries[i].outcome != ERG_TUNE_OUTCOME_NOT_RUN)
            add_configuration(list, self, problem, i);
    size_t untried = self->count - json_array_size(list);
    json_set_count(result, "untried_count", (int64_t)untried);
    free(tuning_rank(result));
    tuning_set_saving(result, result);
    add_warnings(result, self, untried);
    return result;
}

static int search_all(search *self, const cli_tune_problem *loaded) {
    double start = erg_now(), most = self->request->options.max_seconds;
    self->deadline = most > 0 ? start + most : INFINITY;
    cli_note("running the program for each of %zu configurations, and again for the best; each run "
             "is ended after %s of steady steps",
             self->count, spell_quantity(self->trials.steady_seconds, "s").text);
    int status = run_all(self);
    if (status != CLI_EXIT_OK && self->trials.count == 1)
        return status;
    json_t *result =
        describe(self, &(finished_search){&loaded->problem, .has_strings = loaded->has_strings});
    json_set_number(result, "wall_seconds", erg_now() - start);
    bool has_winner = json_is_object(json_object_get(result, "winner"));
    if (cli_output_write(&self->request->common, &tuning_views, result) != CLI_EXIT_OK ||
        status != CLI_EXIT_OK || cli_was_interrupted())
        return CLI_EXIT_FAILURE;
    return has_winner ? CLI_EXIT_OK : cli_fail("no configuration works");
}

/* The least energy a step would always be that of the smallest batch. */
static const char *find_batch(const cli_tune_parameters *parameters) {
    static const char *const names[] = {"batch", "batch_size", "batchsize", "bs"};
    for (const cli_tune_parameter *it = parameters->items;
         it < parameters->items + parameters->count; it++) {
        bool counts = !it->words;
        for (size_t i = 0; i < it->count; i++)
            counts &= it->values[i] > 0 && it->values[i] <= UINT32_MAX;
        for (size_t i = 0; counts && i < COUNT_OF(names); i++)
            if (strcasecmp(it->name, names[i]) == 0)
                return it->name;
    }
    return NULL;
}

static int check_marks(const cli_tune_request *request) {
    for (size_t i = 0; i < request->parameters.count; i++) {
        const char *mark = intern_own(text_format("{%s}", request->parameters.items[i].name));
        char **word = request->common.operands;
        while (*word && !strstr(*word, mark))
            word++;
        if (!*word)
            return cli_usage_error("the program's words have no %s, where its value would go",
                                   mark);
    }
    return CLI_EXIT_OK;
}

static void list_candidates(search *self, const erg_tuning *tuning) {
    erg_tune_summary summary = ERG_INIT(erg_tune_summary);
    erg_tuning_get_summary(tuning, &summary);
    self->count = summary.configuration_count;
    self->reference = (size_t)summary.reference;
    self->candidates = arena_keep(xalloc(self->count * sizeof *self->candidates));
    self->entries = arena_keep(xalloc(self->count * sizeof *self->entries));
    for (size_t i = 0; i < self->count; i++) {
        self->candidates[i].configuration = ERG_INIT(erg_tune_configuration);
        erg_tuning_get_configuration(tuning, i, &self->candidates[i].configuration);
    }
}

int cli_tune_program(cli_tune_request *request) {
    search self = {request,
                   {request->common.device, request->steady_seconds,
                    .timeout_seconds = request->options.timeout_seconds},
                   .batch = find_batch(&request->parameters),
                   .device = row_of(unknown_energy(NAN))};
    /* The amount of work is an expression like any size of a launch. */
    request->problem.block = "1";
    request->problem.grid = request->work ? request->work : self.batch ? self.batch : "1";
    cli_tune_problem loaded;
    cli_tune_problem_load_space(request, &loaded);
    erg_tuning *tuning = NULL;
    int status = erg_tune_list(&loaded.problem, &tuning) == ERG_OK
                     ? check_marks(request)
                     : cli_usage_error("%s", erg_last_error());
    if (status == CLI_EXIT_OK) {
        list_candidates(&self, tuning);
        status = cli_trials_open(&self.trials);
    }
    if (status == CLI_EXIT_OK)
        status = search_all(&self, &loaded);
    cli_trials_close(&self.trials);
    erg_tuning_destroy(tuning);
    cli_tune_problem_free(&loaded);
    return status;
}
