/* `gpuerg profile` is `gpuerg run` with the injector in the program's environment. */
#include "run/profile.h"

#include "analysis/profile_result.h"
#include "analysis/remembered.h"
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
#define DEFAULT_COUNTERS "auto"
#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"

typedef struct {
    bool replays;
    bool replays_afresh;
    bool omits_names;
    const char *counters;                  /* "auto", "on" or "off" */
    double replay_seconds;                 /* NaN unless it is given */
    double delay, duration, share, window; /* likewise */
    erg_schedule schedule;                 /* its start is NaN without any of those */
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
    const char *folder = self->replays && !self->replays_afresh ? remembered_folder() : NULL;
    is_set = is_set && (folder ? setenv(ERG_REMEMBERED_VARIABLE, folder, true)
                               : unsetenv(ERG_REMEMBERED_VARIABLE)) == 0;
    /* A window would add its own power to a replay's loop. */
    bool samples = strcmp(self->counters, "on") == 0 ||
                   (strcmp(self->counters, "auto") == 0 && !self->replays);
    is_set = is_set && (samples ? setenv(ERG_COUNTERS_VARIABLE, self->counters, true)
                                : unsetenv(ERG_COUNTERS_VARIABLE)) == 0;
    free(milliseconds);
    free(injector);
    return is_set ? CLI_EXIT_OK : cli_fail("cannot set the environment: %s", strerror(errno));
}

static int set_schedule(request *self) {
    if (!isnan(self->window) && isnan(self->share))
        return cli_usage_error("--trace-window needs --trace-share");
    if (self->replays && !isnan(self->share))
        return cli_usage_error("--replay would fill the windows of --trace-share; run it first, "
                               "with --duration");
    double start = erg_now() + fmax(self->delay, 0);
    double window = isnan(self->share) ? 0 : isnan(self->window) ? 2 : self->window;
    erg_schedule *schedule = &self->schedule;
    *schedule = (erg_schedule){start, start + self->duration, window, window / self->share};
    if (!(self->delay > 0) && isnan(self->duration) && isnan(self->share)) {
        *schedule = (erg_schedule){NAN, NAN, NAN, NAN};
        unsetenv(ERG_SCHEDULE_VARIABLE);
        return CLI_EXIT_OK;
    }
    char *text = text_format("%.0f %.0f %.0f %.0f", 1e6 * start, fmax(1e6 * schedule->end, 0),
                             1e6 * window, fmax(1e6 * schedule->period, 0));
    bool is_set = setenv(ERG_SCHEDULE_VARIABLE, text, true) == 0;
    free(text);
    return is_set ? CLI_EXIT_OK : cli_fail("cannot set the environment: %s", strerror(errno));
}

static int prepare(void *user) {
    request *self = user;
    self->replays = self->replays || self->replays_afresh || !isnan(self->replay_seconds);
    int status = set_schedule(self);
    return status == CLI_EXIT_OK ? set_environment(self) : status;
}

/* Finding the devices may start CUDA, here or in a helper, and that is not to be traced. */
static void forked(void *user) {
    (void)user;
    unsetenv(CUDA_VARIABLE);
    unsetenv(NVTX_VARIABLE);
}

static void measuring(void *user, const run_summary *summary) {
    if (((const request *)user)->replays)
        remembered_drop_stale(summary);
}

static void describe(void *user, run_metadata *metadata) {
    const request *self = user;
    metadata->profile = self->replays ? "replay" : "trace";
    metadata->trace_start_seconds = self->schedule.start;
    metadata->trace_end_seconds = self->schedule.end;
    metadata->trace_window_seconds = self->schedule.window;
    metadata->trace_period_seconds = self->schedule.period;
    if (self->obstacle)
        warnings_add(&metadata->warnings, NOT_INJECTED, "kernels cannot be traced: %s",
                     self->obstacle);
}

static const char *parse_counters(const char *text, void *target) {
    *(const char **)target = text;
    bool is_known =
        strcmp(text, "auto") == 0 || strcmp(text, "on") == 0 || strcmp(text, "off") == 0;
    return is_known ? NULL : "auto, on or off";
}

/* Switching the tracer takes milliseconds. */
static const char *parse_traced_time(const char *text, void *target) {
    const char *expected = cli_parse_duration(text, target);
    return expected || *(double *)target >= 0.1 ? expected : "a duration of at least 100ms";
}

/* The GPU has to catch up with its queue between two windows. */
static const char *parse_traced_share(const char *text, void *target) {
    bool is_inside =
        !cli_parse_share(text, target) && *(double *)target >= 1e-4 && *(double *)target <= 0.5;
    return is_inside ? NULL : "a share from 0.01% to 50%, written as 10% or 0.1";
}

static void keep_loops(const kernel_profile *profile) {
    if (!remember_loops(profile))
        cli_note("the replayed kernels are not remembered: %s", erg_last_error());
}

int cli_profile_until(int stop, int argc, char **argv) {
    request self = {
        .counters = DEFAULT_COUNTERS, .replay_seconds = NAN, .grouping = DEFAULT_GROUPING};
    self.delay = self.duration = self.share = self.window = NAN;
    const cli_option options[] = {
        {"replay", 0, NULL, "measure the heavy kernels' power by looping each of them",
         cli_parse_flag, &self.replays},
        {"replay-afresh", 0, NULL, "the same, even for kernels that an earlier run has measured",
         cli_parse_flag, &self.replays_afresh},
        {"replay-time", 0, "TIME", "the time that --replay may add to each process (default: 18s)",
         cli_parse_positive_duration, &self.replay_seconds},
        {"counters", 0, "WHEN auto on off",
         "sample the GPU's hardware counters (default: " DEFAULT_COUNTERS ")", parse_counters,
         &self.counters},
        {"delay", 0, "TIME", "start to trace after this time", cli_parse_duration, &self.delay},
        {"duration", 0, "TIME", "trace for this long; the program and its total go on",
         parse_traced_time, &self.duration},
        {"trace-share", 0, "SHARE", "trace this part of the time, and less as the run goes on",
         parse_traced_share, &self.share},
        {"trace-window", 0, "TIME", "how long --trace-share traces at a stretch (default: 2s)",
         parse_traced_time, &self.window},
        {"no-names", 0, NULL, "trace kernels without their modules, operators and lines",
         cli_parse_flag, &self.omits_names},
        cli_grouping_option(&self.grouping),
        {0}};
    const cli_run_extension extension = {options,  &self,      prepare,        forked, measuring,
                                         describe, keep_loops, &self.grouping, stop};
    int status = cli_run_program(&cli_profile_command, &extension, argc, argv);
    free(self.obstacle);
    return status;
}

static int profile(int argc, char **argv) {
    return cli_profile_until(0, argc, argv);
}

const cli_command cli_profile_command = {
    .name = "profile",
    .summary = "energy of each kernel, module and line of a CUDA program",
    .usage = "[OPTIONS] [--] PROGRAM [ARGUMENTS...]",
    .details =
        "Runs a program as `gpuerg run` does, traces its CUDA kernels and copies, and splits\n"
        "the measured energy among them and idle time. The program needs no change.\n",
    .wraps_program = true,
    .more_formats = FORMAT_HTML | FORMAT_PROM | EXPORT_FORMATS,
    .run = profile,
};
