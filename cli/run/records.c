#include "run/records.h"

#include "common/limits.h"
#include "common/text.h"
#include "common/times.h"

#include <string.h>

static const struct {
    size_t fixed_bytes;
    int text_count;
} layouts[] = {
    [ERG_CHANNEL_REGION] = {sizeof(erg_channel_region), 2},
    [ERG_CHANNEL_OPEN] = {sizeof(erg_channel_open), 2},
    [ERG_CHANNEL_CLOSE] = {sizeof(erg_channel_close), 0},
    [ERG_CHANNEL_UNITS] = {sizeof(erg_channel_units), 2},
    [ERG_CHANNEL_REMEMBERED] = {sizeof(erg_channel_remembered), 0},
    [ERG_CHANNEL_NAME] = {sizeof(erg_channel_name), 1},
    [ERG_CHANNEL_KERNEL] = {sizeof(erg_channel_kernel), 0},
    [ERG_CHANNEL_TRANSFER] = {sizeof(erg_channel_transfer), 0},
    [ERG_CHANNEL_RANGE] = {sizeof(erg_channel_range), 0},
    [ERG_CHANNEL_LOSSES] = {sizeof(erg_channel_losses), 0},
    [ERG_CHANNEL_NOTICE] = {sizeof(erg_channel_notice), 2},
    [ERG_CHANNEL_REPLAY] = {sizeof(erg_channel_replay), 1},
    [ERG_CHANNEL_COUNTS] = {sizeof(erg_channel_counts), 0},
    [ERG_CHANNEL_HOLD] = {sizeof(erg_channel_hold), 0},
};

static bool find_texts(const char *next, const char *end, int count, cli_record *record) {
    for (int i = 0; i < count; i++) {
        const char *text_end = memchr(next, '\0', (size_t)(end - next));
        if (!text_end)
            return false;
        record->texts[i] = next;
        next = text_end + 1;
    }
    return true;
}

static bool is_sensible(const cli_record *record) {
    const erg_channel_work *work = &record->fixed.kernel.work;
    switch (record->fixed.record.kind) {
    case ERG_CHANNEL_KERNEL:
    case ERG_CHANNEL_TRANSFER: return is_time_span(work->start, work->end);
    case ERG_CHANNEL_RANGE: return is_time_span(record->fixed.range.start, record->fixed.range.end);
    case ERG_CHANNEL_REPLAY:
        return is_time_span(record->fixed.replay.start, record->fixed.replay.end);
    case ERG_CHANNEL_HOLD: return is_time_span(record->fixed.hold.start, record->fixed.hold.end);
    case ERG_CHANNEL_COUNTS:
        for (int i = 0; i < ERG_COUNTERS; i++)
            if (!(record->fixed.counts.counts[i] >= 0 &&
                  record->fixed.counts.counts[i] < LIMIT_COUNT))
                return false;
        return is_time_span(record->fixed.counts.start, record->fixed.counts.end);
    default: return true;
    }
}

static bool are_sensible(const erg_channel_units *units) {
    return units->count >= 0 && units->count <= 1e18 && *units->unit &&
           memchr(units->unit, '\0', sizeof units->unit);
}

cli_record_outcome cli_record_parse(const char *data, size_t bytes, cli_record *record) {
    erg_channel_region region;
    if (bytes < sizeof region.record)
        return CLI_RECORD_INCOMPLETE;
    memcpy(&region.record, data, sizeof region.record);
    record->bytes = region.record.bytes;
    if (record->bytes < sizeof region.record || record->bytes > ERG_CHANNEL_MAX_RECORD_BYTES)
        return CLI_RECORD_BROKEN;
    if (record->bytes > bytes)
        return CLI_RECORD_INCOMPLETE;
    uint32_t kind = region.record.kind;
    size_t fixed_bytes = kind < COUNT_OF(layouts) ? layouts[kind].fixed_bytes : 0;
    if (fixed_bytes == 0 || record->bytes < fixed_bytes ||
        !find_texts(data + fixed_bytes, data + record->bytes, layouts[kind].text_count, record))
        return CLI_RECORD_SKIPPED;
    memcpy(&record->fixed, data, fixed_bytes);
    if (kind == ERG_CHANNEL_CLOSE)
        return CLI_RECORD_CLOSE;
    if (kind != ERG_CHANNEL_REGION && kind != ERG_CHANNEL_OPEN && kind != ERG_CHANNEL_UNITS)
        return is_sensible(record) ? CLI_RECORD_TRACE : CLI_RECORD_SKIPPED;

    record->device = record->texts[0];
    record->label = record->texts[1];
    record->lacks_work = false;
    if (kind == ERG_CHANNEL_UNITS)
        return are_sensible(&record->fixed.units) ? CLI_RECORD_UNITS : CLI_RECORD_SKIPPED;
    if (kind == ERG_CHANNEL_OPEN) {
        record->start = record->fixed.open.start;
        return CLI_RECORD_OPEN;
    }
    memcpy(&region, data, sizeof region);
    record->start = region.start;
    record->end = region.end;
    return is_time_span(region.start, region.end) ? CLI_RECORD_REGION : CLI_RECORD_SKIPPED;
}
