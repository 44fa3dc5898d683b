#include "run/ring.h"

#include "common/text.h"
#include "common/times.h"

#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { BLOCK_BYTES = ERG_CHANNEL_DATA_OFFSET, LARGEST_RING_BYTES = 1 << 30 };
enum { MOST_OPEN_SPANS = 1 << 20 };

typedef struct {
    uint64_t id; /* first, so that an id serves as the key */
    double start;
    bool has_work;
    char texts[]; /* the device, and then the label */
} open_span;

bool cli_ring_map(cli_ring *ring, int file, pid_t pid) {
    /* Without the seal, a sender that shrank the file would crash us. */
    int seals = fcntl(file, F_GET_SEALS);
    struct stat status;
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(file, &status) != 0)
        return false;
    off_t ring_bytes = status.st_size - ERG_CHANNEL_DATA_OFFSET;
    if (ring_bytes < BLOCK_BYTES || ring_bytes > LARGEST_RING_BYTES || ring_bytes % BLOCK_BYTES)
        return false;
    void *memory = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        return false;
    *ring = (cli_ring){
        .sender.pid = pid, .header = memory, .ring_bytes = (size_t)ring_bytes, .exit_file = -1};
    if (ring->header->version == ERG_CHANNEL_VERSION)
        return true;
    cli_ring_unmap(ring);
    return false;
}

void cli_ring_unmap(cli_ring *ring) {
    for (size_t i = 0; i < ring->sender.name_count; i++)
        free(ring->sender.names[i].text);
    free(ring->sender.names);
    free(ring->sender.traced_until);
    tdestroy(ring->open_spans, free);
    munmap(ring->header, ERG_CHANNEL_DATA_OFFSET + ring->ring_bytes);
}

bool cli_ring_withholds(const cli_ring *ring) {
    return __atomic_load_n(&ring->header->withholds, __ATOMIC_RELAXED) != 0;
}

static char *data_at(const cli_ring *ring, uint64_t position) {
    return (char *)ring->header + ERG_CHANNEL_DATA_OFFSET + position % ring->ring_bytes;
}

static void copy_out(const cli_ring *ring, char *copy, size_t bytes) {
    size_t to_end = ring->ring_bytes - ring->read_bytes % ring->ring_bytes;
    size_t before_end = bytes < to_end ? bytes : to_end;
    memcpy(copy, data_at(ring, ring->read_bytes), before_end);
    memcpy(copy + before_end, data_at(ring, 0), bytes - before_end);
}

/* Frees the blocks that are now read through, and only then lets the sender reuse them. */
static void advance(cli_ring *ring, size_t bytes) {
    uint64_t block = ring->read_bytes / BLOCK_BYTES;
    ring->read_bytes += bytes;
    for (; block < ring->read_bytes / BLOCK_BYTES; block++)
        if (madvise(data_at(ring, block * BLOCK_BYTES), BLOCK_BYTES, MADV_REMOVE) != 0)
            madvise(data_at(ring, block * BLOCK_BYTES), BLOCK_BYTES, MADV_DONTNEED);
    __atomic_store_n(&ring->header->read_bytes, block * BLOCK_BYTES, __ATOMIC_RELEASE);
}

static int compare_ids(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static open_span *find_span(const cli_ring *ring, uint64_t id) {
    open_span **found = tfind(&id, &ring->open_spans, compare_ids);
    return found ? *found : NULL;
}

static void close_span(cli_ring *ring, uint64_t id) {
    open_span *span = find_span(ring, id);
    if (!span)
        return;
    tdelete(&id, &ring->open_spans, compare_ids);
    ring->open_count--;
    free(span);
}

static void keep_open(cli_ring *ring, const cli_record *record) {
    const open_span *waiting = find_span(ring, record->fixed.open.id);
    bool has_work = waiting && waiting->has_work;
    close_span(ring, record->fixed.open.id);
    if (ring->open_count == MOST_OPEN_SPANS)
        return;
    open_span *span = xalloc(sizeof *span + record->bytes);
    span->id = record->fixed.open.id;
    span->start = record->start;
    span->has_work = has_work;
    stpcpy(stpcpy(span->texts, record->device) + 1, record->label);
    if (!tsearch(span, &ring->open_spans, compare_ids))
        out_of_memory();
    ring->open_count++;
}

int64_t cli_ring_end_spans(cli_ring *ring, double end, cli_record_handler handle, void *user) {
    int64_t lost = 0;
    while (ring->open_spans) {
        const open_span *span = *(open_span **)ring->open_spans;
        cli_record region = {.device = span->texts,
                             .label = strchr(span->texts, '\0') + 1,
                             .start = span->start,
                             .end = end,
                             .lacks_work = !span->has_work,
                             .fixed.record.kind = ERG_CHANNEL_REGION};
        /* Once the ring has overflowed, it may be its end that is missing. */
        if (ring->counted_losses == 0 && is_time_span(span->start, end))
            handle(&region, &ring->sender, user);
        else
            lost += !(span->start > end);
        close_span(ring, span->id);
    }
    return lost;
}

/* Returns the bytes of the whole records at the start of `data`. */
static size_t parse_records(cli_ring *ring, const char *data, size_t bytes,
                            cli_record_handler handle, void *user, int64_t *lost) {
    for (size_t parsed = 0;;) {
        cli_record record;
        cli_record_outcome outcome = cli_record_parse(data + parsed, bytes - parsed, &record);
        if (outcome == CLI_RECORD_INCOMPLETE || outcome == CLI_RECORD_BROKEN)
            return parsed;
        open_span *counted =
            outcome == CLI_RECORD_UNITS ? find_span(ring, record.fixed.units.id) : NULL;
        if (counted)
            counted->has_work = true;
        if (outcome == CLI_RECORD_OPEN)
            keep_open(ring, &record);
        else if (outcome == CLI_RECORD_CLOSE)
            close_span(ring, record.fixed.close.id);
        else if (outcome != CLI_RECORD_SKIPPED)
            handle(&record, &ring->sender, user);
        else
            ++*lost;
        parsed += record.bytes;
    }
}

int64_t cli_ring_drain(cli_ring *ring, cli_record_handler handle, void *user) {
    static char copy[ERG_CHANNEL_MAX_RECORD_BYTES];
    uint64_t losses = __atomic_load_n(&ring->header->lost_records, __ATOMIC_RELAXED);
    int64_t lost = (uint32_t)(losses - ring->counted_losses);
    ring->counted_losses = losses;

    uint64_t written = __atomic_load_n(&ring->header->written_bytes, __ATOMIC_ACQUIRE);
    uint64_t unread = written - ring->read_bytes;
    if (unread > ring->ring_bytes) {
        ring->read_bytes = written;
        return lost + 1;
    }
    while (unread > 0) {
        size_t bytes = unread < sizeof copy ? unread : sizeof copy;
        copy_out(ring, copy, bytes);
        size_t parsed = parse_records(ring, copy, bytes, handle, user, &lost);
        if (parsed == 0) { /* the next record that is known to be whole starts at `written` */
            parsed = unread;
            lost++;
        }
        advance(ring, parsed);
        unread -= parsed;
    }
    return lost;
}
