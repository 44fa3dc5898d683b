#include "run/tracer.h"

#include "common/limits.h"
#include "common/text.h"

#include <gpuerg_private.h>

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { AS_KERNEL, AS_RANGE, IN_SITE, NOT_MEASURED = -1, MOST_WARNINGS = 100 };

typedef struct {
    recorded_kernel kernel; /* first, so that a kernel serves as the key */
    int64_t id;
} known_kernel;

void cli_tracer_free(cli_tracer *tracer) {
    tdestroy(tracer->kernels, free);
    symbols_free(&tracer->symbols);
    for (size_t i = 0; tracer->untraced && i < tracer->summary->device_count; i++)
        free(tracer->untraced[i].windows);
    free(tracer->untraced);
    free(tracer->withheld);
}

/* NULL for 0, and for a name whose record was lost. */
static cli_sender_name *name_of(cli_sender *sender, uint32_t id) {
    return id > 0 && id <= sender->name_count && sender->names[id - 1].text ? &sender->names[id - 1]
                                                                            : NULL;
}

static void take_name(cli_sender *sender, uint32_t id, const char *text) {
    /* Lost records leave gaps, but a huge one is no name of the injector's. */
    const size_t widest_gap = 1 << 16;
    if (id == 0 || id > LIMIT_SENDER_NAMES || id > sender->name_count + widest_gap ||
        name_of(sender, id))
        return;
    while (sender->name_count < id) {
        sender->names = xgrow(sender->names, sender->name_count, sizeof *sender->names);
        sender->names[sender->name_count++] = (cli_sender_name){0};
    }
    sender->names[id - 1].text = text_format("%s", text);
}

static int64_t label_of(cli_tracer *tracer, cli_sender *sender, uint32_t id, int use) {
    cli_sender_name *name = name_of(sender, id);
    if (!name)
        return use == AS_RANGE ? 0 : writer_label(tracer->writer, "kernel", "(unnamed)");
    if (!name->labels[use])
        name->labels[use] =
            writer_label(tracer->writer, use == AS_RANGE ? "range" : "kernel", name->text);
    return name->labels[use];
}

static int64_t site_label(cli_tracer *tracer, const char *text, bool is_stack) {
    double started = tracer->summary->metadata.start_unix_seconds;
    char *whole = is_stack ? symbols_resolve(&tracer->symbols, text, started) : NULL;
    /* Resolved, a stack can outgrow what a recording takes. It keeps its inner frames. */
    text = whole ? whole : text;
    if (strlen(text) > ERG_CHANNEL_MAX_RECORD_BYTES)
        text = strchrnul(text + strlen(text) - ERG_CHANNEL_MAX_RECORD_BYTES, '\n');
    int64_t label = writer_label(tracer->writer, "site", text + (*text == '\n'));
    free(whole);
    return label;
}

/* The innermost of the frames that run the function of `frame`, or else the stack's end. */
static const char *last_call(const char *stack, const char *frame) {
    const char *found = strchr(stack, '\0'), *file = strchr(frame, '\t');
    size_t length = file ? (size_t)(strchrnul(file + 1, '\t') - frame) : 0;
    for (const char *at = stack; length && *at; at += strcspn(at, "\n"), at += *at == '\n')
        if (strncmp(at, frame, length) == 0 && at[length] == '\t')
            found = at;
    return found;
}

/* `inner` is what a compiled kernel adds. Its frames replace those of the function that was
 * compiled, and of the code that runs in its place. */
static int64_t label_in_site(cli_tracer *tracer, cli_sender_name *name, bool is_stack,
                             const char *inner, size_t inner_bytes) {
    if (inner_bytes == 0) {
        if (name && !name->labels[IN_SITE])
            name->labels[IN_SITE] = site_label(tracer, name->text, is_stack);
        return name ? name->labels[IN_SITE] : 0;
    }
    const char *outer = name ? name->text : "";
    size_t bytes = is_stack ? (size_t)(last_call(outer, inner) - outer) : strlen(outer);
    char *text =
        text_format("%.*s%s%.*s", (int)bytes, outer, bytes && outer[bytes - 1] != '\n' ? "\n" : "",
                    (int)inner_bytes, inner);
    int64_t label = site_label(tracer, text, is_stack);
    free(text);
    return label;
}

static int64_t site_of(cli_tracer *tracer, cli_sender *sender, uint32_t id) {
    cli_sender_name *name = name_of(sender, id);
    if (!name || name->site)
        return name ? name->site : 0;
    if (tracer->site_count >= LIMIT_SITES) {
        if (!warnings_find(tracer->summary->metadata.warnings, "too_many_names"))
            warnings_add(&tracer->summary->metadata.warnings, "too_many_names",
                         "work is launched from more than the limit of %d sites, so the later ones "
                         "have no module, operator or line",
                         LIMIT_SITES);
        return 0;
    }
    enum { MODULE = 1, STACK = SITE_LABELS - 1, INLINED };
    cli_sender_name *parts[INLINED + 1];
    char *next = name->text;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = name_of(sender, (uint32_t)strtoul(next, &next, 10));
    const char *inner[SITE_LABELS] = {0};
    size_t inner_bytes[SITE_LABELS] = {0};
    const char *gap = parts[INLINED] ? strstr(parts[INLINED]->text, "\n\n") : NULL;
    if (gap) {
        inner[MODULE] = parts[INLINED]->text;
        inner_bytes[MODULE] = (size_t)(gap - inner[MODULE]);
        inner[STACK] = gap + strlen("\n\n");
        inner_bytes[STACK] = strlen(inner[STACK]);
    }
    int64_t labels[SITE_LABELS];
    for (int i = 0; i < SITE_LABELS; i++)
        labels[i] = label_in_site(tracer, parts[i], i == STACK, inner[i], inner_bytes[i]);
    name->site = ++tracer->site_count;
    writer_add_site(tracer->writer, name->site, labels);
    return name->site;
}

/* A MIG instance has a UUID of its own, and some drivers tell none: then only a sole GPU will do.
 */
static int64_t find_device(const run_summary *summary, const char *uuid) {
    int64_t candidate = NOT_MEASURED;
    size_t gpus = 0;
    for (size_t i = 0; i < summary->device_count; i++) {
        const erg_device_identity *identity = &summary->devices[i].identity;
        const char *digits = strchr(identity->unique_id, '-');
        if (digits && strchr(uuid, '-') && strcasecmp(digits, strchr(uuid, '-')) == 0)
            return (int64_t)i;
        bool is_gpu = identity->kind == ERG_DEVICE_GPU && summary->devices[i].use != ERG_USE_HIDDEN;
        gpus += is_gpu;
        if (is_gpu && (!*uuid || identity->shares_sensor))
            candidate = (int64_t)i;
    }
    return gpus == 1 ? candidate : NOT_MEASURED;
}

static int64_t device_of(const cli_tracer *tracer, cli_sender *sender, uint32_t id) {
    cli_sender_name *name = name_of(sender, id);
    if (!name)
        return find_device(tracer->summary, "");
    if (name->device == 0) {
        int64_t device = find_device(tracer->summary, name->text);
        name->device = device == NOT_MEASURED ? NOT_MEASURED : device + 1;
    }
    return name->device == NOT_MEASURED ? NOT_MEASURED : name->device - 1;
}

/* The injector's keys hold within one process. */
static int64_t replay_key_of(const cli_sender *sender, uint32_t key) {
    return key ? sender->number << 32 | key : 0;
}

static int compare_kernels(const void *a, const void *b) {
    return memcmp(a, b, sizeof(recorded_kernel));
}

/* Stands for a device's kernels beyond those that a recording may have. */
static recorded_kernel other_kernels(cli_tracer *tracer, int64_t device) {
    if (!tracer->others_label) {
        tracer->others_label = writer_label(tracer->writer, "kernel", "(other kernels)");
        warnings_add(&tracer->summary->metadata.warnings, "kernels_merged",
                     "there are more launch configurations than the limit of %d, so the later ones "
                     "count as one kernel",
                     LIMIT_KERNELS);
    }
    return (recorded_kernel){.device = device, .label = tracer->others_label, .kind = WORK_KERNEL};
}

static int64_t id_of(cli_tracer *tracer, recorded_kernel kernel) {
    known_kernel **found = tfind(&kernel, &tracer->kernels, compare_kernels);
    if (!found && tracer->kernel_count + (int64_t)tracer->summary->device_count >= LIMIT_KERNELS) {
        kernel = other_kernels(tracer, kernel.device);
        found = tfind(&kernel, &tracer->kernels, compare_kernels);
    }
    if (found)
        return (*found)->id;
    known_kernel *added = xalloc(sizeof *added);
    *added = (known_kernel){kernel, tracer->kernel_count};
    if (!tsearch(added, &tracer->kernels, compare_kernels))
        out_of_memory();
    if (tracer->monitor && kernel.label != tracer->untraced_label)
        erg_monitor_mark_used(tracer->monitor, (size_t)kernel.device);
    writer_add_kernel(tracer->writer, tracer->kernel_count, &kernel);
    return tracer->kernel_count++;
}

static int64_t untraced_kernel(cli_tracer *tracer, size_t device) {
    if (!tracer->untraced_label)
        tracer->untraced_label = writer_label(tracer->writer, "kernel", ERG_UNTRACED_NAME);
    return id_of(tracer,
                 (recorded_kernel){(int64_t)device, tracer->untraced_label, .kind = WORK_KERNEL});
}

static bool has_schedule(const cli_tracer *tracer) {
    return !isnan(tracer->summary->metadata.trace_start_seconds);
}

static void write_unscheduled(cli_tracer *tracer, bool lacks_work) {
    const run_summary *summary = tracer->summary;
    if (!tracer->untraced)
        tracer->untraced = xalloc(summary->device_count * sizeof *tracer->untraced);
    for (size_t i = 0; i < summary->device_count; i++)
        if (summary->devices[i].identity.kind != ERG_DEVICE_CPU)
            cli_untraced_write(&tracer->untraced[i], &summary->metadata, tracer->writer,
                               untraced_kernel(tracer, i), lacks_work);
}

/* On the GPUs that the sender has used. Before its first record, that may be any. */
static void write_withheld(cli_tracer *tracer, const cli_sender *sender, double end, bool is_lost) {
    const run_summary *summary = tracer->summary;
    if (!tracer->withheld)
        tracer->withheld = xalloc(summary->device_count * sizeof *tracer->withheld);
    for (size_t i = 0; i < summary->device_count; i++) {
        double start = sender->traced_until ? sender->traced_until[i] : sender->complete_at;
        if (start > 0 && summary->devices[i].identity.kind != ERG_DEVICE_CPU)
            cli_withheld_write(&tracer->withheld[i], tracer->writer, untraced_kernel(tracer, i),
                               fmax(start, sender->complete_at), end, is_lost);
    }
}

/* A schedule's windows end with their last record anyway. */
void cli_tracer_lose(cli_tracer *tracer, const cli_sender *sender, double end) {
    if (!has_schedule(tracer))
        write_withheld(tracer, sender, end, true);
}

void cli_tracer_write_untraced(cli_tracer *tracer, const cli_receiver *receiver) {
    if (has_schedule(tracer)) {
        write_unscheduled(tracer, cli_receiver_lacks_work(receiver));
        return;
    }
    for (size_t i = 0; tracer->withheld && i < tracer->summary->device_count; i++)
        cli_withheld_clear(&tracer->withheld[i], tracer->writer);
    double end = fmin(erg_now(), tracer->summary->metadata.stop_seconds);
    for (size_t i = 0; i < receiver->ring_count; i++)
        if (receiver->rings[i].sender.withholds)
            write_withheld(tracer, &receiver->rings[i].sender, end, false);
}

static void note_traced(cli_tracer *tracer, cli_sender *sender, int64_t device, double start,
                        double end) {
    if (!sender->traced_until)
        sender->traced_until = xalloc(tracer->summary->device_count * sizeof(double));
    sender->traced_until[device] = fmax(sender->traced_until[device], end);
    if (tracer->untraced && end > start)
        cli_untraced_note_work(&tracer->untraced[device], &tracer->summary->metadata, start, end);
}

static void take_work(cli_tracer *tracer, cli_sender *sender, const erg_channel_work *work,
                      recorded_kernel kernel, uint64_t bytes, uint32_t site) {
    kernel.device = device_of(tracer, sender, work->device);
    if (kernel.device == NOT_MEASURED) {
        tracer->unmeasured++;
        return;
    }
    recorded_launch launch = {.start = work->start,
                              .end = work->end,
                              .kernel = id_of(tracer, kernel),
                              .range = label_of(tracer, sender, work->range, AS_RANGE),
                              .site = site_of(tracer, sender, site),
                              .bytes = (int64_t)(bytes & INT64_MAX),
                              .stream = work->stream,
                              .pid = sender->pid,
                              .in_graph = work->in_graph != 0};
    tracer->skipped += !writer_add_launch(tracer->writer, &launch);
    cli_exchange_note(tracer->exchange, (size_t)kernel.device, work->start, work->end);
    note_traced(tracer, sender, kernel.device, work->start, work->end);
}

static void take_kernel(cli_tracer *tracer, cli_sender *sender, const erg_channel_kernel *launch) {
    recorded_kernel kernel = {.label = label_of(tracer, sender, launch->name, AS_KERNEL),
                              .kind = WORK_KERNEL,
                              .grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
                              .block = {launch->block[0], launch->block[1], launch->block[2]},
                              .registers = launch->registers,
                              .static_shared_bytes = launch->static_shared_bytes,
                              .dynamic_shared_bytes = launch->dynamic_shared_bytes,
                              .replay_key = replay_key_of(sender, launch->key)};
    take_work(tracer, sender, &launch->work, kernel, 0, launch->site);
}

static void take_transfer(cli_tracer *tracer, cli_sender *sender,
                          const erg_channel_transfer *transfer) {
    static const char *const names[COUNT_OF(tracer->transfer_labels)] = {
        [ERG_CHANNEL_COPY_OTHER] = "[copy]",
        [ERG_CHANNEL_COPY_TO_DEVICE] = "[copy to device]",
        [ERG_CHANNEL_COPY_TO_HOST] = "[copy to host]",
        [ERG_CHANNEL_COPY_IN_DEVICE] = "[copy in device]",
        [ERG_CHANNEL_COPY_TO_PEER] = "[copy to peer]",
        [ERG_CHANNEL_MEMSET] = "[memset]"};
    uint32_t direction =
        transfer->direction < COUNT_OF(names) ? transfer->direction : ERG_CHANNEL_COPY_OTHER;
    int64_t *label = &tracer->transfer_labels[direction];
    if (!*label)
        *label = writer_label(tracer->writer, "kernel", names[direction]);
    recorded_kernel kernel = {.label = *label,
                              .kind = direction == ERG_CHANNEL_MEMSET ? WORK_MEMSET : WORK_COPY};
    take_work(tracer, sender, &transfer->work, kernel, transfer->bytes, transfer->site);
}

static void take_range(cli_tracer *tracer, cli_sender *sender, const erg_channel_range *range) {
    int64_t label = label_of(tracer, sender, range->path, AS_RANGE);
    if (label)
        writer_add_range(tracer->writer, label, range, sender->pid);
}

static void take_replay(cli_tracer *tracer, cli_sender *sender, const erg_channel_replay *replay,
                        const char *failure) {
    recorded_kernel kernel = {.device = device_of(tracer, sender, replay->device),
                              .label = label_of(tracer, sender, replay->name, AS_KERNEL),
                              .replay_key = replay_key_of(sender, replay->key)};
    if (kernel.device == NOT_MEASURED)
        return;
    writer_add_replay(tracer->writer, &kernel, replay, failure);
    note_traced(tracer, sender, kernel.device, replay->start, replay->end);
}

static void take_counts(cli_tracer *tracer, cli_sender *sender, const erg_channel_counts *sample) {
    int64_t device = device_of(tracer, sender, sample->device);
    if (device != NOT_MEASURED)
        writer_add_counts(tracer->writer, device, sample);
}

static void take_hold(cli_tracer *tracer, cli_sender *sender, const erg_channel_hold *hold) {
    int64_t device = device_of(tracer, sender, hold->device);
    if (device != NOT_MEASURED)
        writer_add_hold(tracer->writer, device, hold);
}

static void take_notice(run_metadata *metadata, const char *code, const char *message) {
    if (*code && *message && metadata->warnings.count < MOST_WARNINGS)
        warnings_add(&metadata->warnings, code, "%s", message);
}

void cli_tracer_take(cli_tracer *tracer, const cli_record *record, cli_sender *sender) {
    tracer->has_news = true;
    if (!sender->number)
        sender->number = ++tracer->sender_count;
    switch (record->fixed.record.kind) {
    case ERG_CHANNEL_NAME: take_name(sender, record->fixed.name.id, record->texts[0]); break;
    case ERG_CHANNEL_KERNEL: take_kernel(tracer, sender, &record->fixed.kernel); break;
    case ERG_CHANNEL_TRANSFER: take_transfer(tracer, sender, &record->fixed.transfer); break;
    case ERG_CHANNEL_RANGE: take_range(tracer, sender, &record->fixed.range); break;
    case ERG_CHANNEL_REPLAY:
        take_replay(tracer, sender, &record->fixed.replay, record->texts[0]);
        break;
    case ERG_CHANNEL_REMEMBERED:
        writer_add_remembered(tracer->writer, replay_key_of(sender, record->fixed.remembered.key),
                              &record->fixed.remembered);
        break;
    case ERG_CHANNEL_COUNTS: take_counts(tracer, sender, &record->fixed.counts); break;
    case ERG_CHANNEL_HOLD: take_hold(tracer, sender, &record->fixed.hold); break;
    case ERG_CHANNEL_NOTICE:
        take_notice(&tracer->summary->metadata, record->texts[0], record->texts[1]);
        break;
    case ERG_CHANNEL_LOSSES:
        tracer->skipped += (uint32_t)record->fixed.losses.skipped;
        tracer->dropped += (uint32_t)record->fixed.losses.dropped;
        break;
    default: break;
    }
}

bool cli_tracer_note_counts(cli_tracer *tracer) {
    if (!tracer->has_news)
        return false;
    run_metadata *metadata = &tracer->summary->metadata;
    metadata->traced_processes = tracer->sender_count;
    metadata->skipped_launches = tracer->skipped;
    metadata->dropped_launches = tracer->dropped;
    metadata->unmeasured_launches = tracer->unmeasured;
    tracer->has_news = false;
    return true;
}
