/* `gpuerg profile` is `gpuerg run` with the injector in the program's environment. */
#include "commands.h"
#include "core/result.h"
#include "core/terminal.h"
#include "core/text.h"
#include "profile/result.h"
#include "recording/format.h"
#include "run/run.h"

#include <gpuerg/channel.h>

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CUDA_VARIABLE "CUDA_INJECTION64_PATH"
#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"

typedef struct {
    bool replays;
    double replay_seconds; /* NaN unless it is given */
    cli_grouping grouping;
    char *obstacle; /* why nothing can be traced, or NULL */
} request;

/* The recording of a run without --record. A signal's handler needs them. */
static char *own_folder;
static char *own_record;

static void remove_own_recording(void) {
    if (own_record) {
        unlink(own_record);
        rmdir(own_folder);
    }
}

static void end_by_signal(int number) {
    remove_own_recording();
    raise(number);
}

/* While the program runs these are blocked, and forwarded to it. */
static void remove_at_signals(void) {
    const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    struct sigaction old, action = {.sa_handler = end_by_signal, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < CLI_COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
}

/* It lies beside the library, which is where the version's text is. */
static char *find_injector(void) {
    Dl_info library = {0};
    const char *version = erg_version();
    char *path = dladdr(version, &library) ? realpath(library.dli_fname, NULL) : NULL;
    char *slash = path ? strrchr(path, '/') : NULL;
    char *injector =
        cli_format("%.*s/" ERG_INJECTOR_FILE, slash ? (int)(slash - path) : 0, path ? path : "");
    free(path);
    return injector;
}

static bool is_taken(const char *variable, const char *injector) {
    const char *value = getenv(variable);
    return value && *value && strcmp(value, injector) != 0;
}

static int set_environment(request *self) {
    char *injector = find_injector();
    bool is_set = true;
    if (access(injector, R_OK) != 0)
        self->obstacle = cli_format("%s is missing; reinstall gpuerg", injector);
    else if (is_taken(CUDA_VARIABLE, injector))
        self->obstacle = cli_format("another tool has set " CUDA_VARIABLE " to %s; run without it",
                                    getenv(CUDA_VARIABLE));
    else
        is_set = setenv(CUDA_VARIABLE, injector, true) == 0 &&
                 setenv(NVTX_VARIABLE, injector, !is_taken(NVTX_VARIABLE, injector)) == 0;
    char *milliseconds = cli_format("%.0f", isnan(self->replay_seconds)
                                                ? ERG_REPLAY_DEFAULT_MILLISECONDS
                                                : ceil(1000 * fmin(self->replay_seconds, 1e6)));
    is_set = is_set && (self->replays ? setenv(ERG_REPLAY_VARIABLE, milliseconds, true)
                                      : unsetenv(ERG_REPLAY_VARIABLE)) == 0;
    free(milliseconds);
    free(injector);
    return is_set ? CLI_EXIT_OK : cli_fail("cannot set the environment: %s", strerror(errno));
}

static int prepare(void *user, const char **record) {
    request *self = user;
    self->replays = self->replays || !isnan(self->replay_seconds);
    if (!*record) {
        const char *parent = getenv("TMPDIR");
        parent = parent && *parent ? parent : "/tmp";
        own_folder = cli_format("%s/gpuerg-XXXXXX", parent);
        if (!mkdtemp(own_folder))
            return cli_fail("cannot keep the trace in %s: %s; set TMPDIR, or give --record FILE",
                            parent, strerror(errno));
        *record = own_record = cli_format("%s/profile.db", own_folder);
    }
    return set_environment(self);
}

/* Finding the devices may start CUDA, here or in a helper, and that is not to be traced. */
static void forked(void *user) {
    (void)user;
    unsetenv(CUDA_VARIABLE);
    unsetenv(NVTX_VARIABLE);
    remove_at_signals();
}

static void describe(void *user, json_t *metadata) {
    const request *self = user;
    cli_set_string(metadata, CLI_PROFILE_KEY, self->replays ? "replay" : "trace");
    if (self->obstacle)
        cli_warn(metadata, CLI_NOT_INJECTED, "kernels cannot be traced: %s", self->obstacle);
}

static int report(void *user, const cli_arguments *arguments, const char *record,
                  cli_summary *summary) {
    const request *self = user;
    cli_progress("attributing the energy");
    return cli_profile_write(arguments, record, summary, self->grouping);
}

static int profile(int argc, char **argv) {
    request self = {.replay_seconds = NAN};
    const cli_option options[] = {
        {"replay", 0, NULL, "measure the heavy kernels' power by looping each of them",
         cli_parse_flag, &self.replays},
        {"replay-time", 0, "TIME", "the time that --replay may add to each process (default: 18s)",
         cli_parse_duration, &self.replay_seconds},
        cli_grouping_option(&self.grouping),
        {0}};
    const cli_run_extension extension = {options, &self, prepare, forked, describe, report};
    int status = cli_run_program(&cli_profile_command, &extension, argc, argv);
    remove_own_recording();
    free(self.obstacle);
    return status;
}

const cli_command cli_profile_command = {
    .name = "profile",
    .summary = "energy of each kernel of a CUDA program",
    .usage = "[OPTIONS] [--] PROGRAM [ARGUMENTS...]",
    .details =
        "Runs a program as `gpuerg run` does, traces its CUDA kernels and copies, and splits\n"
        "the measured energy among them and idle time. The program needs no change.\n",
    .wraps_program = true,
    .shows_profiles = true,
    .run = profile,
};
