#include "run/records.h"

#include "core/times.h"

#include <string.h>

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
    if (region.record.kind != ERG_CHANNEL_REGION || record->bytes < sizeof region)
        return CLI_RECORD_SKIPPED;

    memcpy(&region, data, sizeof region);
    const char *end = data + record->bytes;
    const char *device = data + sizeof region;
    const char *device_end = memchr(device, '\0', (size_t)(end - device));
    if (!device_end || !memchr(device_end + 1, '\0', (size_t)(end - device_end - 1)) ||
        !cli_is_time_span(region.start, region.end))
        return CLI_RECORD_SKIPPED;
    *record = (cli_record){record->bytes, device, device_end + 1, region.start, region.end};
    return CLI_RECORD_REGION;
}
