#include "run/run.h"

#include "analysis/estimate.h"
#include "commands.h"
#include "common/arena.h"
#include "core/carbon_options.h"
#include "core/output.h"
#include "core/run_output.h"
#include "job/environment.h"
#include "job/rank.h"
#include "render/terminal.h"
#include "run/child.h"
#include "run/intensity.h"
#include "run/recorder.h"
#include "run/repeat.h"
#include "run/scratch.h"
#include "store/secrets.h"

#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    cli_arguments arguments;
    const cli_run_extension *extension; /* or NULL */
    const char *record;                 /* NULL without a recording */
    carbon_rates carbon;
    cli_intensity intensity;
    cli_budget budget;
    bool waits_for_descendants;
    cli_rank rank;
    cli_child child;
    cli_meter meter;
    cli_receiver receiver;
    cli_recorder recorder;
    cli_exchange *exchange;
} session;

static void describe_start(session *self) {
    run_metadata *metadata = &self->meter.summary.metadata;
    metadata->command = secrets_redact(cli_operands(&self->arguments));

    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    metadata->host = intern(host);
    metadata->pid = self->child.pid;
    metadata->gpuerg_pid = getpid();
    cli_read_place(metadata);
    if (self->extension)
        self->extension->describe(self->extension->user, metadata);
    metadata->gpuerg_version = intern(erg_version());
    carbon_describe(&self->carbon, metadata);
}

static void describe_end(session *self) {
    run_metadata *metadata = &self->meter.summary.metadata;
    cli_intensity_catch_up(&self->intensity, &self->carbon, &self->meter);
    cli_budget_stop(&self->budget, &self->meter);
    metadata->exit_code = self->child.exit_code;
    if (self->child.end_signal)
        metadata->signal = self->child.end_signal;
    /* A program that saves its state on a signal may well exit with 0. */
    if (self->child.was_asked_to_end && self->child.exit_code == 0)
        warnings_add(&metadata->warnings, "interrupted", "a signal asked the program to end");
    if (cli_child_orphan_count(&self->child) > 0)
        warnings_add(
            &metadata->warnings, "descendants_running",
            "processes that the program started were still running at the end, and what they "
            "use from then on is left out%s",
            self->waits_for_descendants || self->budget.left ? ""
                                                             : "; --wait-descendants includes it");
}

static bool is_running(const session *self) {
    const cli_child *child = &self->child;
    if (cli_budget_governs(&self->budget))
        return !child->has_ended || cli_budget_awaits_family(&self->budget, child);
    return !child->has_ended || (self->waits_for_descendants && !child->was_asked_to_end &&
                                 cli_child_orphan_count(child) > 0);
}

/* Does what is due. Returns the milliseconds until more is, or -1. */
static int step(session *self, struct pollfd *neighbours) {
    double seconds = cli_budget_step(&self->budget, &self->meter, &self->child);
    seconds = fmin(seconds, cli_intensity_step(&self->intensity, &self->carbon, &self->meter));
    if (self->record)
        seconds = fmin(seconds, cli_recorder_step(&self->recorder) / 1000.0);
    seconds = fmin(seconds, cli_exchange_step(self->exchange, neighbours));
    return isinf(seconds) ? -1 : (int)ceil(1000 * fmin(fmax(seconds, 0), 60));
}

static int exit_status(const session *self) {
    return self->budget.is_reached ? CLI_EXIT_BUDGET : self->child.exit_code;
}

static void follow(session *self) {
    int stop = self->extension ? self->extension->stop : 0;
    struct pollfd sources[] = {{.fd = self->child.signals, .events = POLLIN},
                               {.fd = self->receiver.listener.events, .events = POLLIN},
                               {.fd = -1},
                               {.fd = stop ? stop : -1, .events = POLLIN}};
    while (is_running(self)) {
        poll(sources, COUNT_OF(sources), step(self, &sources[2]));
        cli_child_handle_signals(&self->child);
        /* What it leaves running would count towards the next run. */
        if (sources[3].fd >= 0 && (sources[3].revents || self->child.has_ended)) {
            sources[3].fd = -1;
            cli_budget_end_family(&self->budget, &self->child);
        }
    }
}

/* Returns CLI_EXIT_OK once the program runs. */
static int start(session *self) {
    recording_writer *writer = NULL;
    if (self->record && cli_check(writer_create(self->record, &writer)) != CLI_EXIT_OK)
        return cli_rank_explain_clash(&self->rank);
    /* Now that the recording exists, -o may turn out to name it. */
    int status = writer ? cli_output_check(&self->arguments) : CLI_EXIT_OK;
    if (status == CLI_EXIT_OK)
        status = cli_meter_start(&self->meter, self->arguments.device,
                                 writer ? CLI_METER_RECORDS : CLI_METER_RUNS);
    if (status == CLI_EXIT_OK)
        status = cli_budget_start(&self->budget, &self->meter);
    if (status == CLI_EXIT_OK && self->extension)
        self->extension->measuring(self->extension->user, &self->meter.summary);
    if (status == CLI_EXIT_OK)
        status = cli_child_release(&self->child);
    if (status != CLI_EXIT_OK) {
        if (writer)
            writer_discard(writer);
        return status;
    }
    describe_start(self);
    self->exchange = cli_exchange_open(&self->meter);
    if (writer)
        self->recorder = cli_recorder_start(writer, &self->receiver, &self->meter, self->exchange);
    return CLI_EXIT_OK;
}

/* Regions arrive after the monitor has folded their readings away, so a recorded run takes its
 * result from the recording. That also makes it the result that `report` gives. */
static char *take_result_from_recording(session *self) {
    run_summary replayed = summary_create();
    char *failure = estimate_run(self->record, &replayed);
    summary_destroy(failure ? &replayed : &self->meter.summary);
    if (!failure)
        self->meter.summary = replayed;
    return failure;
}

static int finish(session *self) {
    cli_meter_stop(&self->meter);
    if (self->record)
        cli_recorder_receive(&self->recorder);
    cli_meter_settle_use(&self->meter);
    describe_end(self);
    char *failure = self->record ? cli_recorder_finish(&self->recorder) : NULL;
    cli_child_finish(&self->child);
    if (self->rank.is_quiet && !failure) {
        cli_rank_tell_of_budget(&self->rank, &self->meter.summary.metadata);
        return exit_status(self);
    }
    if (self->record && !failure)
        failure = take_result_from_recording(self);
    if (failure)
        warnings_add(
            &self->meter.summary.metadata.warnings, "recording_failed",
            "the recording %s failed (%s); these figures cover the whole run, but no regions",
            self->record, failure);
    if (self->extension)
        terminal_progress("attributing the energy");
    int status =
        cli_output_run(&self->arguments, failure ? NULL : self->record, &self->meter.summary,
                       self->extension ? *self->extension->grouping : DEFAULT_GROUPING,
                       self->extension ? self->extension->profiled : NULL);
    if (failure)
        status = CLI_EXIT_WRAPPER_FAILURE;
    free(failure);
    return status == CLI_EXIT_OK ? exit_status(self) : status;
}

/* Whoever waits for us means to wait for the program, and signals us to reach it. */
static void give_up(void *child) {
    cli_child_see_out(child);
    cli_scratch_remove();
}

static int run_child(session *self) {
    int status =
        cli_child_prepare(&self->child, self->arguments.operands, !isnan(self->budget.joules));
    if (status != CLI_EXIT_OK)
        return status;
    cli_before_giving_up(give_up, &self->child);
    if (self->extension)
        self->extension->forked(self->extension->user);
    cli_scratch_remove_at_signals();
    status = start(self);
    if (status == CLI_EXIT_OK) {
        follow(self);
        status = finish(self);
        cli_exchange_close(self->exchange);
    } else {
        cli_child_finish(&self->child);
    }
    cli_budget_release(&self->budget);
    cli_intensity_free(&self->intensity);
    cli_meter_destroy(&self->meter);
    cli_before_giving_up(NULL, NULL);
    return status;
}

static int run_once(void *user) {
    session *self = user;
    bool needs_recording = self->extension || self->arguments.format == FORMAT_HTML;
    int status = needs_recording && !self->record ? cli_scratch_create(&self->record) : CLI_EXIT_OK;
    if (status == CLI_EXIT_OK && self->extension)
        status = self->extension->prepare(self->extension->user);
    if (status == CLI_EXIT_OK && self->record)
        status = cli_receiver_open(&self->receiver);
    if (status == CLI_EXIT_OK)
        status = run_child(self);
    cli_receiver_close(&self->receiver);
    cli_scratch_remove();
    return status;
}

int cli_run_program(const cli_command *command, const cli_run_extension *extension, int argc,
                    char **argv) {
    session self = {.extension = extension,
                    .carbon = carbon_create(),
                    .budget = cli_budget_create(),
                    .receiver.listener.events = -1};
    cli_repetition repetition = {
        1, 0, &self.arguments, &self.record, &self.budget, &self.rank.is_quiet, run_once, &self};
    const cli_option options[] = {
        cli_option_group(extension ? extension->options : NULL),
        {"record", 0, "FILE", "keep the readings and the program's regions in a new SQLite file",
         cli_parse_string, &self.record},
        cli_budget_options(&self.budget),
        {"runs", 0, "N", "run it N times, and give the mean and the spread", cli_parse_positive_int,
         &repetition.runs},
        {"warmup-runs", 0, "N", "run it N times before those, to warm the GPU up", cli_parse_int,
         &repetition.warmup_runs},
        cli_carbon_options(&self.carbon),
        {"wait-descendants", 0, NULL, "go on until the processes that it started have ended too",
         cli_parse_flag, &self.waits_for_descendants},
        cli_all_ranks_option(&self.rank),
        {0}};
    self.arguments = cli_parse_arguments(command, options, argc, argv);
    if (self.arguments.operand_count == 0)
        return cli_usage_error("give a program to run, as in `gpuerg %s -- python train.py`",
                               command->name);
    int status = cli_rank_start(&self.rank, &self.arguments, &self.record);
    if (status == CLI_EXIT_OK)
        status = cli_output_check(&self.arguments);
    if (status == CLI_EXIT_OK)
        status = cli_carbon_load(&self.carbon, &self.arguments);
    if (status == CLI_EXIT_OK)
        status = cli_repeat(&repetition);
    carbon_destroy(&self.carbon);
    return status;
}

static int run(int argc, char **argv) {
    return cli_run_program(&cli_run_command, NULL, argc, argv);
}

const cli_command cli_run_command = {
    .name = "run",
    .summary = "energy of any program",
    .usage = "[OPTIONS] [--] PROGRAM [ARGUMENTS...]",
    .details =
        "Runs a program, and reports on standard error the energy of the GPUs that it used.\n"
        "Exits with the program's status, 124 if --budget ended it, or 125 if gpuerg itself "
        "fails.\n",
    .wraps_program = true,
    .more_formats = FORMAT_HTML | FORMAT_PROM,
    .run = run,
};
