/* `gpuerg profile` is `gpuerg run` with the injector in the program's environment. */
#include "analysis/profile_result.h"
#include "commands.h"
#include "core/run_output.h"
#include "run/run.h"

#include <gpuerg/channel.h>

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CUDA_VARIABLE "CUDA_INJECTION64_PATH"
#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"

typedef struct {
    bool replays;
    bool omits_names;
    double replay_seconds; /* NaN unless it is given */
    row_grouping grouping;
    char *obstacle; /* why nothing can be traced, or NULL */
} request;

/* It lies beside the library, which is where the version's text is. */
static char *find_injector(void) {
    Dl_info library = {0};
    const char *version = erg_version();
    char *path = dladdr(version, &library) ? realpath(library.dli_fname, NULL) : NULL;
    char *slash = path ? strrchr(path, '/') : NULL;
    char *injector =
        text_format("%.*s/" ERG_INJECTOR_FILE, slash ? (int)(slash - path) : 0, path ? path : "");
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
        self->obstacle = text_format("%s is missing; reinstall gpuerg", injector);
    else if (is_taken(CUDA_VARIABLE, injector))
        self->obstacle = text_format("another tool has set " CUDA_VARIABLE " to %s; run without it",
                                     getenv(CUDA_VARIABLE));
    else
        is_set = setenv(CUDA_VARIABLE, injector, true) == 0 &&
                 setenv(NVTX_VARIABLE, injector, !is_taken(NVTX_VARIABLE, injector)) == 0;
    char *milliseconds = text_format("%.0f", isnan(self->replay_seconds)
                                                 ? ERG_REPLAY_DEFAULT_MILLISECONDS
                                                 : ceil(1000 * fmin(self->replay_seconds, 1e6)));
    is_set = is_set && (self->replays ? setenv(ERG_REPLAY_VARIABLE, milliseconds, true)
                                      : unsetenv(ERG_REPLAY_VARIABLE)) == 0;
    is_set = is_set && (self->omits_names ? unsetenv(ERG_SITES_VARIABLE)
                                          : setenv(ERG_SITES_VARIABLE, "1", true)) == 0;
    free(milliseconds);
    free(injector);
    return is_set ? CLI_EXIT_OK : cli_fail("cannot set the environment: %s", strerror(errno));
}

static int prepare(void *user) {
    request *self = user;
    self->replays = self->replays || !isnan(self->replay_seconds);
    return set_environment(self);
}

/* Finding the devices may start CUDA, here or in a helper, and that is not to be traced. */
static void forked(void *user) {
    (void)user;
    unsetenv(CUDA_VARIABLE);
    unsetenv(NVTX_VARIABLE);
}

static void describe(void *user, run_metadata *metadata) {
    const request *self = user;
    metadata->profile = self->replays ? "replay" : "trace";
    if (self->obstacle)
        warnings_add(&metadata->warnings, NOT_INJECTED, "kernels cannot be traced: %s",
                     self->obstacle);
}

static int profile(int argc, char **argv) {
    request self = {.replay_seconds = NAN, .grouping = DEFAULT_GROUPING};
    const cli_option options[] = {
        {"replay", 0, NULL, "measure the heavy kernels' power by looping each of them",
         cli_parse_flag, &self.replays},
        {"replay-time", 0, "TIME", "the time that --replay may add to each process (default: 18s)",
         cli_parse_duration, &self.replay_seconds},
        {"no-names", 0, NULL, "trace kernels without their modules, operators and lines",
         cli_parse_flag, &self.omits_names},
        cli_grouping_option(&self.grouping),
        {0}};
    const cli_run_extension extension = {options, &self, prepare, forked, describe, &self.grouping};
    int status = cli_run_program(&cli_profile_command, &extension, argc, argv);
    free(self.obstacle);
    return status;
}

const cli_command cli_profile_command = {
    .name = "profile",
    .summary = "energy of each kernel, module and line of a CUDA program",
    .usage = "[OPTIONS] [--] PROGRAM [ARGUMENTS...]",
    .details =
        "Runs a program as `gpuerg run` does, traces its CUDA kernels and copies, and splits\n"
        "the measured energy among them and idle time. The program needs no change.\n",
    .wraps_program = true,
    .more_formats = FORMAT_HTML | EXPORT_FORMATS,
    .run = profile,
};
