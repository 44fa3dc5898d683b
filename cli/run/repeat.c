#include "run/repeat.h"

#include "analysis/mean.h"
#include "common/limits.h"
#include "core/output.h"
#include "render/result.h"
#include "run/input.h"
#include "store/saved_result.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const cli_repetition *plan;
    sigset_t original_mask;
    void (*original_action)(int); /* of SIGCHLD */
    int end_signal;               /* that asked us to end, or 0 */
    energy_result *results;       /* of the runs that count */
    size_t count;
    double joules; /* of all runs, warm-ups included */
    cli_input input;
    bool is_copy;             /* it returns to the command, which has things to clean up */
    energy_result unfinished; /* that of the run which ended the series early; or empty */
} series;

/* run.db becomes run.2.db. The caller frees the name. */
static char *numbered_path(const char *path, int number) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    const char *extension = dot && dot != name ? dot : strchr(name, '\0');
    return text_format("%.*s.%d%s", (int)(extension - path), path, number, extension);
}

static int check_recordings(const cli_repetition *plan) {
    int status = CLI_EXIT_OK;
    for (int i = 0; *plan->record && status == CLI_EXIT_OK && i < plan->runs; i++) {
        char *path = numbered_path(*plan->record, i + 1);
        if (access(path, F_OK) == 0)
            status = cli_fail("%s already exists; remove it, or give --record another name", path);
        free(path);
    }
    return status;
}

/* `number` counts from 1, and is below that for a warm-up. */
static int run_in_copy(const series *self, int number, int result_file) {
    const cli_repetition *plan = self->plan;
    signal(SIGCHLD, self->original_action);
    sigprocmask(SIG_SETMASK, &self->original_mask, NULL);
    char *output = text_format("/dev/fd/%d", result_file);
    char *record = *plan->record && number > 0 ? numbered_path(*plan->record, number) : NULL;
    plan->arguments->output = output;
    plan->arguments->format = FORMAT_JSON;
    *plan->record = record;
    *plan->is_quiet = false;
    int status = plan->run_once(plan->user);
    *plan->record = plan->arguments->output = NULL;
    free(record);
    free(output);
    return status;
}

/* What the terminal sends reaches the copy by itself, and the copy tells other signals to the group
 * from those that we pass on. */
static void take_signal(series *self, const siginfo_t *info, pid_t copy) {
    if (cli_is_request_to_end(info->si_signo))
        self->end_signal = info->si_signo;
    if (copy && info->si_signo != SIGCHLD && info->si_code != SI_KERNEL)
        kill(copy, info->si_signo);
}

static sigset_t awaited_signals(void) {
    sigset_t set = cli_handled_signals();
    sigdelset(&set, SIGTSTP);
    sigdelset(&set, SIGCONT);
    return set;
}

static int await_copy(series *self, pid_t copy) {
    sigset_t awaited = awaited_signals();
    siginfo_t info;
    int status = 0;
    while (waitpid(copy, &status, WNOHANG) == 0)
        if (sigwaitinfo(&awaited, &info) > 0)
            take_signal(self, &info, copy);
    while (sigtimedwait(&awaited, &info, &(struct timespec){0}) > 0)
        take_signal(self, &info, 0);
    return WIFSIGNALED(status) ? CLI_EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static int measure(series *self, int number, energy_result *result) {
    int file = memfd_create("gpuerg-result", MFD_CLOEXEC);
    pid_t copy = file >= 0 ? fork() : -1;
    self->is_copy = copy == 0;
    if (self->is_copy)
        return run_in_copy(self, number, file);
    int status =
        copy > 0 ? await_copy(self, copy) : cli_fail("cannot start a run: %s", strerror(errno));
    FILE *stream = file >= 0 ? fdopen(file, "r") : NULL;
    if (stream) {
        rewind(stream);
        saved_result_load(stream, result);
        fclose(stream);
    }
    return status;
}

static int measure_all(series *self) {
    cli_budget *budget = self->plan->budget;
    for (int done = -self->plan->warmup_runs; done < self->plan->runs; done++) {
        if (self->end_signal)
            return CLI_EXIT_SIGNAL_BASE + self->end_signal;
        if (*budget->spent >= budget->joules)
            return CLI_EXIT_BUDGET;
        energy_result result = {0};
        int status = cli_input_start(&self->input);
        if (status == CLI_EXIT_OK)
            status = measure(self, done + 1, &result);
        if (self->is_copy)
            return status;
        if (cli_input_stop(&self->input) != CLI_EXIT_OK)
            status = CLI_EXIT_WRAPPER_FAILURE;
        self->joules += result.shape ? fmax(result_total(&result)->energy.joules, 0) : 0;
        if (status == CLI_EXIT_OK && self->end_signal)
            status = CLI_EXIT_SIGNAL_BASE + self->end_signal;
        if (status != CLI_EXIT_OK || !result.shape) {
            self->unfinished = result;
            return status != CLI_EXIT_OK ? status : cli_fail("a run gave no result");
        }
        if (done >= 0)
            self->results[self->count++] = result;
        else
            result_destroy(&result);
    }
    return CLI_EXIT_OK;
}

static int report(const series *self, int status) {
    const cli_repetition *plan = self->plan;
    size_t count = self->count;
    energy_result result = count > 0 ? mean_result(self->results, count) : self->unfinished;
    if (!result.shape)
        return status;
    if (count > 0 && count < (size_t)plan->runs)
        warnings_add(
            &result.warnings, "runs_incomplete",
            "the figures cover only the %zu of %d runs that were completed before exit status %d",
            count, plan->runs, status);
    if (count > 0 && status == CLI_EXIT_BUDGET && *plan->budget->spent >= plan->budget->joules)
        warnings_add(&result.warnings, "budget_reached",
                     "the runs together reached the budget of %s",
                     spell_quantity(plan->budget->joules, "J").text);
    if (count > 0 && status != CLI_EXIT_OK)
        result.metadata.exit_code = status;
    if (!isnan(result_total(&result)->energy.joules))
        result.all_runs_joules = self->joules;
    int written = cli_output(plan->arguments, render_result, &(shown_result){.result = &result});
    if (count > 0)
        result_destroy(&result);
    return written == CLI_EXIT_OK ? status : written;
}

int cli_repeat(const cli_repetition *repetition) {
    if (repetition->runs == 1 && repetition->warmup_runs == 0)
        return repetition->run_once(repetition->user);
    if (repetition->runs > LIMIT_RUNS || repetition->warmup_runs > LIMIT_RUNS)
        return cli_usage_error("--runs and --warmup-runs each have a limit of %d", LIMIT_RUNS);
    if (repetition->arguments->format & EXPORT_FORMATS)
        return cli_usage_error(
            "--runs gives text, json, csv or html; for another format, add --record "
            "and give one run's file to `gpuerg report`");
    int status = cli_input_check(cli_operands(repetition->arguments));
    if (status == CLI_EXIT_OK)
        status = check_recordings(repetition);
    if (status != CLI_EXIT_OK)
        return status;
    double *spent =
        mmap(NULL, sizeof *spent, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (spent == MAP_FAILED)
        out_of_memory();
    repetition->budget->spent = spent;
    series self = {.plan = repetition,
                   .results = xresize(NULL, (size_t)repetition->runs, sizeof(energy_result)),
                   .original_action = signal(SIGCHLD, SIG_DFL)};
    sigset_t awaited = awaited_signals();
    sigprocmask(SIG_BLOCK, &awaited, &self.original_mask);
    status = cli_input_open(&self.input);
    if (status == CLI_EXIT_OK)
        status = measure_all(&self);
    cli_input_close(&self.input);
    sigprocmask(SIG_SETMASK, &self.original_mask, NULL);
    signal(SIGPIPE, SIG_IGN);
    if (!self.is_copy && !*repetition->is_quiet)
        status = report(&self, status);
    for (size_t i = 0; i < self.count; i++)
        result_destroy(&self.results[i]);
    free(self.results);
    munmap(spent, sizeof *spent);
    result_destroy(&self.unfinished);
    return status;
}
