#include "tune/program.h"

#include "analysis/program_search.h"
#include "common/arena.h"
#include "core/interrupt.h"
#include "core/output.h"
#include "render/tuning.h"
#include "render/tuning_json.h"
#include "run/trial.h"
#include "store/secrets.h"
#include "tune/problem.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const cli_tune_request *request;
    cli_trials trials;
    program_search state;
    double deadline;
} search;

static const char *word_of(const search *self, size_t index, size_t parameter) {
    const cli_tune_parameter *item = &self->request->parameters.items[parameter];
    int64_t value = self->state.candidates[index].configuration.values[parameter];
    for (size_t i = 0; item->spellings && i < item->count; i++)
        if (item->values[i] == value && item->spellings[i])
            return item->spellings[i];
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

static int run(search *self, size_t index) {
    const cli_arguments *common = &self->request->common;
    text_list words = {0};
    for (int i = 0; i < common->operand_count; i++)
        text_list_add(&words, fill_in(self, index, common->operands[i]));
    const char *name =
        intern_own(text_format("configuration %zu of %zu", index + 1, self->state.count));
    trial_result trial;
    int status = cli_trials_run(&self->trials, name, words, &trial);
    program_search_add(&self->state, index, &trial);
    result_destroy(&trial.result);
    return status;
}

static bool may_go_on(const search *self) {
    return !cli_was_interrupted() && erg_now() < self->deadline;
}

/* The reference runs first and last. */
static size_t in_turn(size_t turn, size_t reference) {
    return turn == 0 ? reference : turn - (turn <= reference);
}

static int run_all(search *self) {
    int status = CLI_EXIT_OK;
    size_t first = self->state.reference;
    for (size_t turn = 0; turn < self->state.count && status == CLI_EXIT_OK && may_go_on(self);
         turn++)
        status = run(self, in_turn(turn, first));
    /* A finalist that fails lets another in. */
    for (bool has_failure = true; has_failure && status == CLI_EXIT_OK;) {
        has_failure = false;
        bool *chosen = program_search_finalists(&self->state);
        for (size_t turn = self->state.count;
             turn-- > 0 && status == CLI_EXIT_OK && may_go_on(self);) {
            size_t index = in_turn(turn, first);
            const program_candidate *each = &self->state.candidates[index];
            if (chosen[index] && each->outcome == ERG_TUNE_OUTCOME_VALID && each->run_count == 1) {
                status = run(self, index);
                has_failure |= each->outcome != ERG_TUNE_OUTCOME_VALID;
            }
        }
        free(chosen);
    }
    self->state.has_finals = status == CLI_EXIT_OK && may_go_on(self);
    return status;
}

/* A number that would read otherwise than the program got it, as 125M or 3.10, is a word. */
static void spell_as_given(const search *self, tuning_configuration *shown) {
    tuning_setting *settings = arena_copy(shown->settings, shown->setting_count * sizeof *settings);
    for (size_t i = 0; i < shown->setting_count; i++) {
        const char *word = word_of(self, (size_t)shown->index, i);
        char *text = tuning_spell_settings(
            &(tuning_configuration){.settings = &settings[i], .setting_count = 1});
        if (strcmp(strchr(text, '=') + 1, word) != 0)
            settings[i] = (tuning_setting){settings[i].name, SETTING_WORD, .word = word};
        free(text);
    }
    shown->settings = settings;
}

static int search_all(search *self) {
    double start = erg_now(), most = self->request->options.max_seconds;
    self->deadline = most > 0 ? start + most : INFINITY;
    cli_note("running the program for each of %zu configurations, and again for the best; each run "
             "is ended after %s of steady steps",
             self->state.count, spell_quantity(self->trials.options.steady_seconds, "s").text);
    int status = run_all(self);
    if (status != CLI_EXIT_OK && self->trials.count == 1)
        return status;
    const cli_arguments *common = &self->request->common;
    tuning_result result = program_search_result(&self->state, !cli_was_interrupted());
    for (size_t i = 0; i < result.count; i++)
        spell_as_given(self, &result.configurations[i]);
    result.file = spell_texts(secrets_redact(cli_operands(common)), " ");
    result.wall_seconds = erg_now() - start;
    if (cli_output(common, render_tuning, &result) != CLI_EXIT_OK || status != CLI_EXIT_OK ||
        cli_was_interrupted())
        return CLI_EXIT_FAILURE;
    return result.winner ? CLI_EXIT_OK : cli_fail("no configuration works");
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

int cli_tune_program(cli_tune_request *request) {
    search self = {request, .trials = {request->common.device, request->trials,
                                       .timeout_seconds = request->options.timeout_seconds}};
    cli_tune_problem loaded;
    cli_tune_problem_load_space(request, &loaded);
    self.state = (program_search){.space = {&loaded.problem, loaded.has_strings, &request->options},
                                  .work = request->work,
                                  .unit = request->unit};
    int status = program_search_start(&self.state) == ERG_OK
                     ? check_marks(request)
                     : cli_usage_error("%s", erg_last_error());
    if (status == CLI_EXIT_OK)
        status = cli_trials_open(&self.trials);
    if (status == CLI_EXIT_OK)
        status = search_all(&self);
    cli_trials_close(&self.trials);
    erg_tuning_destroy(self.state.listing);
    return status;
}
