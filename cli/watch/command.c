#include "commands.h"
#include "common/text.h"
#include "core/interrupt.h"
#include "core/output.h"
#include "render/terminal.h"
#include "render/watch.h"
#include "run/meter.h"
#include "watch/screen.h"

#include <gpuerg/power.h>
#include <gpuerg_private.h>

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SHORTEST_INTERVAL_SECONDS 0.1
/* How soon a new size of the window shows. */
#define LONGEST_WAIT_SECONDS 0.2
/* Each question to a sensor that hangs holds up the others for seconds. */
#define RETRY_SECONDS 10.0
/* The driver names one process at a time, five times a second, so less than this tells little. */
#define PROCESS_SECONDS 2.0

typedef struct {
    cli_arguments arguments;
    double interval;
    int count; /* 0 for no end */
    FILE *stream;
    bool is_live;
    cli_meter meter;
    watched_device *devices;
    watch_frame frame; /* the latest */
    warning_list told; /* those that standard error has had */
} watcher;

static void read_watts(erg_device *device, watched_device *watched) {
    double watts = NAN;
    if (erg_now() >= watched->next_try && !cli_was_interrupted()) {
        double asked = erg_now();
        erg_status status = erg_device_power(device, &watts);
        snprintf(watched->failure, sizeof watched->failure, "%s",
                 status == ERG_OK ? "" : erg_last_error());
        if (status == ERG_ERROR_TIMEOUT)
            watched->next_try = asked + RETRY_SECONDS;
    }
    watched->watts[watched->count++ % WATCH_HISTORY] = watts;
}

static void read_processes(erg_monitor *monitor, size_t index, watched_device *watched) {
    double now = erg_now();
    if (erg_monitor_list_neighbours(monitor, index, &watched->names) != ERG_OK ||
        erg_monitor_split(monitor, index, now - PROCESS_SECONDS, now, watched->processes,
                          &watched->process_count) != ERG_OK)
        watched->process_count = 0;
}

/* The final one comes after cli_meter_stop(). */
static watch_frame read_frame(watcher *self, bool is_final) {
    run_summary *summary = &self->meter.summary;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    for (size_t i = 0; i < summary->device_count; i++) {
        if (!is_final) {
            read_watts(erg_monitor_device(self->meter.monitor, i), &self->devices[i]);
            read_processes(self->meter.monitor, i, &self->devices[i]);
        }
        if (erg_monitor_energy(self->meter.monitor, i, &summary->devices[i].energy) != ERG_OK)
            summary->devices[i].energy = unknown_energy(NAN);
    }
    return (watch_frame){summary, self->devices, now, is_final};
}

static char *render(const watcher *self, bool warnings) {
    text_buffer buffer;
    text_buffer_open(&buffer);
    if (warnings)
        render_watch_warnings(buffer.stream, &self->frame, NULL);
    else
        render_watch_screen(buffer.stream, &self->frame, cli_screen_measure().columns);
    return text_buffer_close(&buffer);
}

static void draw(const watcher *self) {
    char *devices = render(self, false), *warnings = render(self, true);
    cli_screen_show(devices, warnings);
    free(devices);
    free(warnings);
}

/* Returns whether it could be written. */
static bool show_frame(watcher *self, bool is_final) {
    self->frame = read_frame(self, is_final);
    if (self->is_live && !is_final) {
        draw(self);
        return !ferror(stdout);
    }
    render_watch_lines(self->stream, self->arguments.format, &self->frame);
    if (fflush(self->stream) != 0)
        return false;
    if (is_final)
        self->told = (warning_list){0};
    if (self->arguments.format != FORMAT_JSON) {
        terminal_style_for(STDERR_FILENO);
        render_watch_warnings(stderr, &self->frame, &self->told);
    }
    return true;
}

/* Returns whether to go on. */
static bool wait_until(watcher *self, double time) {
    do {
        double seconds = fmin(fmax(time - erg_now(), 0), LONGEST_WAIT_SECONDS);
        if (cli_was_interrupted() || cli_screen_wait(seconds))
            return false;
        if (self->is_live && self->frame.summary && cli_screen_is_stale())
            draw(self);
    } while (erg_now() < time);
    return !cli_was_interrupted();
}

static bool show_frames(watcher *self) {
    double start = erg_now(), next = start + (self->is_live ? 0 : self->interval);
    for (int64_t shown = 0; !self->count || shown < self->count; shown++) {
        if (!wait_until(self, next))
            break;
        if (!show_frame(self, false))
            return false;
        /* Frames that were missed, as during a stop, are not made up for. */
        next = start + self->interval * (floor((erg_now() - start) / self->interval) + 1);
    }
    return true;
}

static int follow(watcher *self) {
    self->devices = xalloc(self->meter.summary.device_count * sizeof *self->devices);
    /* The totals would otherwise move only once a second. */
    erg_monitor_set_every_tick(self->meter.monitor, self->interval < 1);
    erg_monitor_follow_processes(self->meter.monitor);
    cli_catch_interrupts();
    terminal_style_for(fileno(self->stream));
    if (self->is_live)
        cli_screen_enter();
    render_watch_header(self->stream, self->arguments.format);
    bool is_written = show_frames(self);
    int error = errno;
    cli_screen_leave();
    if (is_written) {
        cli_meter_stop(&self->meter);
        is_written = show_frame(self, true);
        error = errno;
    }
    free(self->devices);
    return is_written ? CLI_EXIT_OK : cli_fail("cannot write: %s", strerror(error));
}

/* Lines are for reading as they come, so a file is written in place. */
static int open_and_follow(watcher *self) {
    const char *path = self->arguments.output ? self->arguments.output : "-";
    int descriptor = cli_destination_descriptor(path);
    signal(SIGXFSZ, SIG_IGN);
    self->stream = descriptor == STDOUT_FILENO ? stdout
                   : descriptor >= 0           ? fdopen(dup(descriptor), "w")
                                               : fopen(path, "we");
    if (!self->stream)
        return cli_fail("cannot write to %s: %s", path, strerror(errno));
    self->is_live = self->arguments.format == FORMAT_TEXT && self->stream == stdout &&
                    terminal_is_capable(STDOUT_FILENO);
    int status = follow(self);
    if (self->stream != stdout && fclose(self->stream) != 0 && status == CLI_EXIT_OK)
        status = cli_fail("cannot write to %s: %s", path, strerror(errno));
    return status;
}

static int explain_nothing_to_watch(const watcher *self) {
    warning_list warnings = self->meter.summary.metadata.warnings;
    return cli_fail("%s", warnings.count ? warnings.items->message : "there is nothing to watch");
}

static int watch(int argc, char **argv) {
    watcher self = {.interval = 1};
    const cli_option options[] = {
        {"interval", 'i', "TIME", "between updates, from 100ms (default: 1s)", cli_parse_duration,
         &self.interval},
        {"count", 'n', "N", "end after this many updates", cli_parse_positive_int, &self.count},
        {0}};
    self.arguments = cli_parse_arguments(&cli_watch_command, options, argc, argv);
    if (self.arguments.operand_count > 0)
        return cli_usage_error("unexpected '%s'; `gpuerg run` measures a program",
                               self.arguments.operands[0]);
    if (self.interval < SHORTEST_INTERVAL_SECONDS)
        return cli_usage_error("--interval must be at least 100ms: sensors are no faster");
    int status = cli_output_check(&self.arguments);
    if (status != CLI_EXIT_OK)
        return status;
    status = cli_meter_start(&self.meter, self.arguments.device, CLI_METER_WATCHES);
    if (status == CLI_EXIT_OK)
        status = self.meter.monitor ? open_and_follow(&self) : explain_nothing_to_watch(&self);
    cli_meter_destroy(&self.meter);
    return status;
}

const cli_command cli_watch_command = {
    .name = "watch",
    .summary = "live power and running energy",
    .usage = "[OPTIONS]",
    .details = "Shows each device's power, its history, its energy so far and its processes, until "
               "Ctrl-C.\n"
               "In a pipe or a file, and as JSON or CSV, each update is a line; the last has the "
               "totals.\n",
    .run = watch,
};
