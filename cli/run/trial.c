#include "run/trial.h"

#include "analysis/estimate.h"
#include "analysis/load.h"
#include "analysis/steps.h"
#include "common/arena.h"
#include "core/interrupt.h"
#include "render/terminal.h"
#include "run/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A power limit takes about a second to act. */
#define DEFAULT_STEADY_SECONDS 5.0
#define LOOK_SECONDS 1.0
/* Reading the recording takes at most this part of a core from the program. */
#define LOOK_SHARE 0.1

enum { SHOWN_LINES = 3, SHOWN_BYTES = 600 };

cli_option cli_steady_time_option(cli_trial_options *options) {
    return (cli_option){"steady-time",
                        0,
                        "TIME",
                        "end a program after so much of its steady step (default: 5s)",
                        cli_parse_positive_duration,
                        &options->steady_seconds};
}

cli_option cli_keep_option(cli_trial_options *options) {
    return (cli_option){
        "keep",           0,
        "FOLDER",         "keep each run of a program as a recording, in a new folder",
        cli_parse_string, &options->kept};
}

static const char *path_in(const cli_trials *self, const char *name) {
    return intern_own(text_format("%s/%s", self->folder, name));
}

int cli_trials_open(cli_trials *self) {
    if (!(self->options.steady_seconds > 0))
        self->options.steady_seconds = DEFAULT_STEADY_SECONDS;
    if (self->options.kept && mkdir(self->options.kept, 0777) != 0)
        return cli_fail("cannot make the new folder %s: %s", self->options.kept, strerror(errno));
    cli_catch_interrupts();
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    char *folder = arena_keep(text_format("%s/gpuerg-XXXXXX", parent));
    if (!mkdtemp(folder))
        return cli_fail("cannot keep the recordings in %s: %s; set TMPDIR", parent,
                        strerror(errno));
    /* The program may change its own folder. */
    char *absolute = realpath(folder, NULL);
    self->folder = absolute ? intern_own(absolute) : folder;
    return cli_input_open(&self->input);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void cli_trials_close(cli_trials *self) {
    cli_input_close(&self->input);
    if (self->folder)
        nftw(self->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* The program's output is hidden, so a question on the terminal could not be answered. */
static _Noreturn void run_in_copy(const cli_trials *self, text_list command, int log, int stop) {
    if (isatty(STDIN_FILENO))
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    const char *options[] = {"profile",       "--no-names", "--counters=off",          "--record",
                             self->recording, "-o",         path_in(self, "run.json"), "--device",
                             self->device};
    size_t count = COUNT_OF(options) - (self->device ? 0 : 2);
    const char **words = arena_keep(xalloc((count + command.count + 2) * sizeof *words));
    memcpy(words, options, count * sizeof *words);
    words[count++] = "--";
    memcpy(words + count, command.items, command.count * sizeof *words);
    cli_messages_start("profile", true);
    _exit(cli_profile_until(stop, (int)(count + command.count), (char **)words));
}

static double steady_seconds_in(const char *path, const run_summary *summary) {
    recording_reader *reader = recording_open(path);
    size_t count = 0;
    recorded_kernel *kernels = recording_read_kernels(reader, summary->device_count, &count);
    program_steps steps = steps_find(reader, summary, kernels, count);
    free(steps.cycles.steady.items);
    free(kernels);
    free(recording_close(reader));
    return steps.cycles.seconds;
}

/* A recording that cannot be read yet has no step. */
static bool has_enough(const cli_trials *self, const char *name) {
    const char *path = self->recording;
    run_summary summary = summary_create();
    char *failure = estimate_run(path, &summary);
    double seconds = failure ? 0 : steady_seconds_in(path, &summary);
    terminal_progress("Run %d, %s: %s", self->count, name,
                      seconds > 0 ? "measuring its step" : "waiting for a steady step");
    bool is_in_vain = warnings_find(summary.metadata.warnings, "no_sensor");
    summary_destroy(&summary);
    free(failure);
    return seconds >= self->options.steady_seconds || is_in_vain;
}

typedef enum { ENDED_BY_ITSELF, ENDED_EARLY, ENDED_BY_TIMEOUT } ending;

/* Until the copy ends, or should be told to. */
static ending follow(const cli_trials *self, const char *name, int stop) {
    double deadline = self->timeout_seconds > 0 ? erg_now() + self->timeout_seconds : INFINITY;
    for (double next_look = erg_now() + LOOK_SECONDS; !cli_was_interrupted();) {
        int milliseconds = (int)ceil(1000 * fmax(0, fmin(next_look, deadline) - erg_now()));
        if (poll(&(struct pollfd){.fd = stop, .events = POLLIN}, 1, milliseconds) > 0)
            return ENDED_BY_ITSELF;
        double now = erg_now();
        if (now >= deadline)
            return ENDED_BY_TIMEOUT;
        if (now < next_look)
            continue;
        if (has_enough(self, name))
            break;
        next_look = erg_now() + fmax(LOOK_SECONDS, (erg_now() - now) / LOOK_SHARE);
    }
    return ENDED_EARLY;
}

/* A traceback ends with its cause. */
static const char *last_lines(int log) {
    char text[SHOWN_BYTES + 1] = "";
    off_t size = lseek(log, 0, SEEK_END);
    ssize_t end = pread(log, text, SHOWN_BYTES, size > SHOWN_BYTES ? size - SHOWN_BYTES : 0);
    while (end > 0 && strchr("\r\n", text[end - 1]))
        text[--end] = '\0';
    ssize_t start = end > 0 ? end : 0;
    for (int lines = 0; start > 0 && (text[start - 1] != '\n' || ++lines < SHOWN_LINES);)
        start--;
    return intern_own(text_valid_utf8(text + start));
}

static int judge(const cli_trials *self, ending end, int exit_status, int log,
                 trial_result *trial) {
    free(result_load(path_in(self, "run.json"), &trial->result));
    const warning_entry *no_sensor = warnings_find(trial->result.warnings, "no_sensor");
    if (no_sensor)
        return cli_fail("%s", no_sensor->message);
    if (!trial->result.shape && exit_status == CLI_EXIT_WRAPPER_FAILURE)
        return cli_fail("the program was not measured:\n%s", last_lines(log));
    trial->is_whole = end == ENDED_BY_ITSELF && exit_status == 0;
    if (trial->is_whole || (end != ENDED_BY_ITSELF && result_row(&trial->result, TABLE_STEP))) {
        trial->outcome = ERG_TUNE_OUTCOME_VALID;
        return CLI_EXIT_OK;
    }
    trial->outcome = end == ENDED_BY_ITSELF ? ERG_TUNE_OUTCOME_CRASHED : ERG_TUNE_OUTCOME_HUNG;
    const char *lines = last_lines(log);
    trial->message = intern_own(
        end == ENDED_BY_ITSELF
            ? text_format("exit status %d%s%s", exit_status, *lines ? "\n" : "", lines)
            : text_format("it was ended, and had no steady step%s%s", *lines ? "\n" : "", lines));
    return CLI_EXIT_OK;
}

static int run_logged(cli_trials *self, const char *name, text_list command, int log,
                      trial_result *trial) {
    int stop[2] = {-1, -1};
    pid_t copy = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, stop) == 0 ? fork() : -1;
    if (copy == 0) {
        close(stop[0]);
        run_in_copy(self, command, log, stop[1]);
    }
    int status = copy > 0 ? CLI_EXIT_OK : cli_fail("cannot start a run: %s", strerror(errno));
    close(stop[1]);
    ending end = copy > 0 ? follow(self, name, stop[0]) : ENDED_BY_ITSELF;
    close(stop[0]);
    int ended = 0;
    while (copy > 0 && waitpid(copy, &ended, 0) < 0 && errno == EINTR)
        continue;
    if (status != CLI_EXIT_OK || cli_was_interrupted())
        return status;
    int exit_status =
        WIFSIGNALED(ended) ? CLI_EXIT_SIGNAL_BASE + WTERMSIG(ended) : WEXITSTATUS(ended);
    return judge(self, end, exit_status, log, trial);
}

static const char *kept_path(const cli_trials *self, const char *name) {
    char *file = arena_keep(text_format("%d-%s.db", self->count, name));
    for (char *space = file; (space = strchr(space, ' '));)
        *space = '-';
    return intern_own(text_format("%s/%s", self->options.kept, file));
}

int cli_trials_run(cli_trials *self, const char *name, text_list command, trial_result *trial) {
    *trial = (trial_result){.message = ""};
    if (cli_input_check(command) != CLI_EXIT_OK)
        return CLI_EXIT_FAILURE;
    self->count++;
    self->recording = self->options.kept ? kept_path(self, name) : path_in(self, "run.db");
    /* With SIGCHLD ignored we would never learn the status. */
    signal(SIGCHLD, SIG_DFL);
    const char *path = path_in(self, "run.log");
    int log = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        return cli_fail("cannot write %s: %s", path, strerror(errno));
    int status = cli_input_start(&self->input);
    if (status == CLI_EXIT_OK)
        status = run_logged(self, name, command, log, trial);
    int input_status = cli_input_stop(&self->input);
    close(log);
    unlink(path);
    unlink(path_in(self, "run.db"));
    unlink(path_in(self, "run.json"));
    return status != CLI_EXIT_OK ? status : input_status;
}
