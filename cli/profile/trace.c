/* Chrome's trace format, which Perfetto reads too. A GPU is a process, with a thread for each
 * stream and a counter of its power. Events are printed as they are read. */
#include "profile/result.h"

#include "common/json.h"
#include "common/text.h"
#include "profile/names.h"
#include "recording/rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MICROSECONDS_PER_SECOND 1e6

/* Above every pid and stream of a real program. */
enum { FIRST_GPU_PID = 5000000, REGION_THREAD = 2000000000, REPLAY_THREAD };

typedef struct {
    FILE *stream;
    cli_profile *profile;
    double origin;
} trace;

/* As a JSON string, which the caller frees. */
static char *quote(const char *text) {
    json_t *string = json_text(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(string);
    if (!quoted)
        out_of_memory();
    return quoted;
}

/* Leaves the event open, for its arguments. */
static void start_slice(const trace *self, const char *quoted_name, const char *category,
                        int64_t pid, int64_t thread, double start, double end) {
    fprintf(self->stream,
            ",\n{\"ph\":\"X\",\"name\":%s,\"cat\":\"%s\",\"pid\":%" PRId64 ",\"tid\":%" PRId64
            ",\"ts\":%.3f,\"dur\":%.3f",
            quoted_name, category, pid, thread, MICROSECONDS_PER_SECOND * (start - self->origin),
            MICROSECONDS_PER_SECOND * (end - start));
}

static void print_track_name(const trace *self, const char *what, size_t device, int thread,
                             const char *name) {
    char *quoted = quote(name);
    fprintf(self->stream,
            ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%zu,\"tid\":%d,\"args\":{\"name\":%s}}", what,
            FIRST_GPU_PID + device, thread, quoted);
    free(quoted);
}

static void print_track_names(const trace *self) {
    const cli_summary *summary = self->profile->summary;
    for (size_t i = 0; i < summary->device_count; i++) {
        if (!self->profile->devices[i].attribution)
            continue;
        const erg_device_identity *identity = &summary->devices[i].identity;
        char *name = text_format("%s %s", identity->name, identity->pci);
        print_track_name(self, "process_name", i, 0, name);
        print_track_name(self, "thread_name", i, REGION_THREAD, "regions");
        print_track_name(self, "thread_name", i, REPLAY_THREAD, "replays");
        free(name);
    }
}

/* Whether the row's first column names a GPU of the report. */
static bool is_shown(const trace *self, sqlite3_stmt *row, size_t *device) {
    cli_profile *profile = self->profile;
    return cli_column_index(&profile->reader, row, 0, profile->summary->device_count, "device",
                            device) &&
           profile->devices[*device].attribution;
}

/* The samples; for a sensor without any, the means of each second. */
static void print_power(const trace *self) {
    cli_reader *reader = &self->profile->reader;
    sqlite3_stmt *rows = cli_reader_query(
        reader, "SELECT device, start_seconds, value FROM readings WHERE kind = 2 UNION ALL "
                "SELECT device, start_seconds, joules / (end_seconds - start_seconds) FROM totals "
                "WHERE device NOT IN (SELECT device FROM readings WHERE kind = 2)");
    size_t device;
    while (cli_reader_next(reader, rows)) {
        double time = MICROSECONDS_PER_SECOND * (cli_column_number(rows, 1) - self->origin);
        double watts = cli_column_number(rows, 2);
        if (is_shown(self, rows, &device) && time >= 0 && isfinite(time + watts))
            fprintf(self->stream,
                    ",\n{\"ph\":\"C\",\"name\":\"power\",\"pid\":%zu,\"ts\":%.3f,"
                    "\"args\":{\"watts\":%.6g}}",
                    FIRST_GPU_PID + device, time, watts);
    }
    sqlite3_finalize(rows);
}

/* `sql` gives a device or a pid, a thread, a name, a start and an end. */
static void print_spans(const trace *self, const char *category, bool is_on_gpu, const char *sql) {
    cli_reader *reader = &self->profile->reader;
    sqlite3_stmt *rows = cli_reader_query(reader, sql);
    sqlite3_bind_int(rows, 1, strcmp(category, "region") == 0 ? REGION_THREAD : REPLAY_THREAD);
    size_t device = 0;
    while (cli_reader_next(reader, rows)) {
        double start = cli_column_number(rows, 3), end = cli_column_number(rows, 4);
        if ((is_on_gpu && !is_shown(self, rows, &device)) ||
            !cli_reader_check_times(reader, start, end))
            continue;
        const char *text = cli_column_text(rows, 2);
        const char *innermost = strrchr(text, '\n');
        char *name = cli_demangle(innermost ? innermost + 1 : text);
        char *quoted = quote(name);
        start_slice(self, quoted, category,
                    is_on_gpu ? (int64_t)(FIRST_GPU_PID + device) : sqlite3_column_int64(rows, 0),
                    sqlite3_column_int64(rows, 1), start, end);
        fputc('}', self->stream);
        free(quoted);
        free(name);
    }
    sqlite3_finalize(rows);
}

typedef struct {
    char *quoted_name; /* NULL if its device is not shown */
    double joules;
    double seconds;
} shown_kernel;

static shown_kernel *describe_kernels(cli_profile *profile) {
    shown_kernel *kernels = xalloc(profile->kernel_count * sizeof *kernels);
    for (size_t i = 0; i < profile->account_count; i++) {
        const cli_account *account = profile->accounts[i];
        shown_kernel *kernel = &kernels[account->kernel];
        kernel->joules += cli_profile_energy(profile, &profile->accounts[i], 1).joules;
        kernel->seconds += account->seconds;
        if (kernel->quoted_name)
            continue;
        char *name =
            cli_short_name(cli_profile_label(profile, cli_kernel_of(profile, account)->label));
        kernel->quoted_name = quote(name);
        free(name);
    }
    return kernels;
}

static void print_launches(const trace *self) {
    cli_profile *profile = self->profile;
    shown_kernel *shown = describe_kernels(profile);
    sqlite3_stmt *rows = cli_query_launches(&profile->reader, true);
    cli_launch launch;
    while (!ferror(self->stream) &&
           cli_next_launch(&profile->reader, rows, profile->kernel_count, &launch)) {
        const cli_kernel *kernel = &profile->kernels[launch.kernel];
        const shown_kernel *all = &shown[launch.kernel];
        if (!all->quoted_name)
            continue;
        start_slice(self, all->quoted_name, cli_work_kinds[kernel->kind],
                    FIRST_GPU_PID + kernel->device, launch.stream, launch.start, launch.end);
        double joules = all->joules * (launch.end - launch.start) / all->seconds;
        fprintf(self->stream, ",\"args\":{\"pid\":%" PRId64, launch.pid);
        if (isfinite(joules))
            fprintf(self->stream, ",\"joules\":%.4g", joules);
        fputs("}}", self->stream);
    }
    sqlite3_finalize(rows);
    for (size_t i = 0; i < profile->kernel_count; i++)
        free(shown[i].quoted_name);
    free(shown);
}

bool cli_print_trace(FILE *stream, void *profile) {
    trace self = {stream, profile, 0};
    self.origin = json_get_number(self.profile->summary->metadata, "start_seconds");
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":0,\"args\":{\"name\":\"gpuerg\"}}",
          stream);
    print_track_names(&self);
    print_power(&self);
    print_launches(&self);
    print_spans(&self, "range", false,
                "SELECT pid, thread, name, start_seconds, end_seconds FROM ranges "
                "CROSS JOIN labels ON labels.rowid = label");
    print_spans(&self, "region", true,
                "SELECT device, ?, name, start_seconds, end_seconds FROM spans "
                "CROSS JOIN labels ON labels.rowid = label");
    print_spans(&self, "replay", true,
                "SELECT device, ?, name, start_seconds, end_seconds FROM replays "
                "CROSS JOIN labels ON labels.rowid = label WHERE end_seconds > start_seconds");
    fputs("\n]}\n", stream);
    return !self.profile->reader.failure;
}
