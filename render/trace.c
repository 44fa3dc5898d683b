/* Chrome's trace format, which Perfetto reads too. A GPU is a process, with a thread for each
 * stream and a counter of its power. Events are printed as they are read. */
#include "analysis/demangle.h"
#include "analysis/names.h"
#include "common/json.h"
#include "render/exports.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MICROSECONDS_PER_SECOND 1e6

/* Above every pid and stream of a real program. */
enum { FIRST_GPU_PID = 5000000, REGION_THREAD = 2000000000, REPLAY_THREAD };

typedef struct {
    FILE *stream;
    const kernel_profile *profile;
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
    const run_summary *summary = self->profile->summary;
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

static void print_watts(const trace *self, size_t device, double seconds, double watts) {
    double time = MICROSECONDS_PER_SECOND * (seconds - self->origin);
    if (self->profile->devices[device].attribution && time >= 0 && isfinite(watts))
        fprintf(self->stream,
                ",\n{\"ph\":\"C\",\"name\":\"power\",\"pid\":%zu,\"ts\":%.3f,"
                "\"args\":{\"watts\":%.6g}}",
                FIRST_GPU_PID + device, time, watts);
}

/* The samples; for a sensor without any, the means of each second. */
static void print_power(const trace *self) {
    size_t count = self->profile->summary->device_count;
    bool *has_samples = xalloc(count * sizeof *has_samples);
    recorded_amount row;
    for (recording_cursor samples = recording_power_samples(self->profile->reader, count);
         next_amount(&samples, &row); has_samples[row.device] = true)
        print_watts(self, row.device, row.start, row.value);
    for (recording_cursor totals = recording_totals(self->profile->reader, count);
         next_amount(&totals, &row);)
        if (!has_samples[row.device])
            print_watts(self, row.device, row.start, row.value / (row.end - row.start));
    free(has_samples);
}

static void print_spans(const trace *self, span_kind kind, const char *category, int thread) {
    const kernel_profile *profile = self->profile;
    bool is_on_host = kind == SPAN_RANGE;
    recording_cursor spans = recording_spans(profile->reader, kind, profile->summary->device_count);
    for (recorded_span span; next_span(&spans, &span);) {
        if (!is_on_host && !profile->devices[span.device].attribution)
            continue;
        const char *text = recording_label(profile->reader, span.label);
        const char *innermost = strrchr(text, '\n');
        char *name = name_demangle(innermost ? innermost + 1 : text);
        char *quoted = quote(name);
        start_slice(self, quoted, category,
                    is_on_host ? span.pid : (int64_t)(FIRST_GPU_PID + span.device),
                    is_on_host ? span.thread : thread, span.start, span.end);
        fputc('}', self->stream);
        free(quoted);
        free(name);
    }
}

typedef struct {
    char *quoted_name; /* NULL if its device is not shown */
    double joules;
    double seconds;
} shown_kernel;

static shown_kernel *describe_kernels(const kernel_profile *profile) {
    shown_kernel *kernels = xalloc(profile->kernel_count * sizeof *kernels);
    for (size_t i = 0; i < profile->account_count; i++) {
        const work_account *account = profile->accounts[i];
        shown_kernel *kernel = &kernels[account->kernel];
        kernel->joules += profile_energy(profile, &profile->accounts[i], 1).joules;
        kernel->seconds += account->seconds;
        if (kernel->quoted_name)
            continue;
        char *name = name_of_symbol(account->tags[TAG_KERNEL]);
        kernel->quoted_name = quote(name);
        free(name);
    }
    return kernels;
}

static void print_launches(const trace *self) {
    const kernel_profile *profile = self->profile;
    shown_kernel *shown = describe_kernels(profile);
    recording_cursor launches = recording_launches(profile->reader, profile->recorded_count, true);
    for (recorded_launch launch;
         !ferror(self->stream) && profile_next_launch(profile, &launches, &launch);) {
        const recorded_kernel *kernel = &profile->kernels[launch.kernel];
        const shown_kernel *all = &shown[launch.kernel];
        if (!all->quoted_name)
            continue;
        start_slice(self, all->quoted_name, work_kind_names[kernel->kind],
                    FIRST_GPU_PID + kernel->device, launch.stream, launch.start, launch.end);
        double joules = all->joules * (launch.end - launch.start) / all->seconds;
        fprintf(self->stream, ",\"args\":{\"pid\":%" PRId64, launch.pid);
        if (isfinite(joules))
            fprintf(self->stream, ",\"joules\":%.4g", joules);
        fputs("}}", self->stream);
    }
    for (size_t i = 0; i < profile->kernel_count; i++)
        free(shown[i].quoted_name);
    free(shown);
}

bool render_trace(FILE *stream, const kernel_profile *profile) {
    trace self = {stream, profile, profile->summary->metadata.start_seconds};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":0,\"args\":{\"name\":\"gpuerg\"}}",
          stream);
    print_track_names(&self);
    print_power(&self);
    print_launches(&self);
    print_spans(&self, SPAN_RANGE, "range", 0);
    print_spans(&self, SPAN_REGION, "region", REGION_THREAD);
    print_spans(&self, SPAN_REPLAY, "replay", REPLAY_THREAD);
    fputs("\n]}\n", stream);
    return !recording_has_failed(profile->reader);
}
