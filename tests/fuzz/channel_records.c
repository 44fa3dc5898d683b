/* What a program or the injector writes to its ring, from there into a recording, and out again. */
#include "fuzz/command.h"
#include "fuzz/fuzz.h"
#include "fuzz/scratch.h"

#include "common/json.h"
#include "run/tracer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RING_BYTES = ERG_CHANNEL_DATA_OFFSET, FIRST_POSITION = RING_BYTES - 100 };

/* The stream starts near the ring's end, so that it wraps. */
static cli_ring fill_ring(const char *data, size_t size) {
    int file = memfd_create("ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    erg_channel_header header = {.version = ERG_CHANNEL_VERSION,
                                 .written_bytes = FIRST_POSITION + size};
    cli_ring ring;
    EXPECT(write(file, &header, sizeof header) == sizeof header &&
           ftruncate(file, ERG_CHANNEL_DATA_OFFSET + RING_BYTES) == 0 &&
           fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0 && cli_ring_map(&ring, file, 10));
    close(file);
    for (size_t i = 0; i < size; i++)
        ((char *)ring.header)[ERG_CHANNEL_DATA_OFFSET + (FIRST_POSITION + i) % RING_BYTES] =
            data[i];
    ring.read_bytes = FIRST_POSITION;
    return ring;
}

static void take_record(const cli_record *record, cli_sender *sender, void *user) {
    cli_tracer *tracer = user;
    if (record->fixed.record.kind == ERG_CHANNEL_REGION)
        writer_add_region(tracer->writer, 0, record->label, record->start, record->end,
                          sender->pid);
    else
        cli_tracer_take(tracer, record, sender);
}

/* Two seconds of a GPU at 100 W. */
static void start_recording(recording_writer *writer, run_summary *summary) {
    device_summary *device = summary_add_device(summary);
    device->identity = (erg_device_identity){
        .kind = ERG_DEVICE_GPU, .name = "A GPU", .unique_id = "GPU-1", .architecture = "sm_90"};
    device->model.has_counter = true;
    writer_add_device(writer, 0, device);
    for (int i = -1; i <= 11; i++) {
        double time = 100 + 0.2 * i;
        writer_add_readings(writer, 0, &(erg_reading){ERG_READING_COUNTER, time, time, 100 * time},
                            1);
    }
    summary->metadata.start_seconds = 100;
    summary->metadata.stop_seconds = 102;
    summary->metadata.profile = "replay";
}

static void record(const char *path, const char *data, size_t size) {
    unlink(path);
    run_summary summary = summary_create();
    cli_tracer tracer = {.summary = &summary};
    EXPECT(!writer_create(path, &tracer.writer));
    start_recording(tracer.writer, &summary);
    cli_ring ring = fill_ring(data, size);
    EXPECT(cli_ring_drain(&ring, take_record, &tracer) >= 0);
    EXPECT(cli_ring_end_spans(&ring, 102, take_record, &tracer) >= 0);
    EXPECT(ring.read_bytes == FIRST_POSITION + size);
    cli_ring_unmap(&ring);
    cli_tracer_note_counts(&tracer);
    cli_tracer_free(&tracer);
    writer_set_metadata(tracer.writer, &summary.metadata);
    EXPECT(!writer_close(tracer.writer));
    summary_destroy(&summary);
}

void fuzz_channel_records(char *data, size_t size) {
    static const char *const formats[] = {"json", "text", "trace", "html", "folded"};
    char *copy = fuzz_exact_copy(data, size);
    cli_record first;
    cli_record_outcome outcome = cli_record_parse(copy, size, &first);
    free(copy);
    if (outcome == CLI_RECORD_INCOMPLETE || outcome == CLI_RECORD_BROKEN)
        return;
    fuzz_path path = fuzz_scratch_path("traced.db");
    record(path.text, data, size);
    /* No record may cost a run its result. */
    EXPECT(fuzz_command(&cli_report_command, formats[size % (sizeof formats / sizeof *formats)],
                        (const char *[]){path.text, "--by=range", NULL}, data, size) == 0);
}
