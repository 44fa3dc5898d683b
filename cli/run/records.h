/* The pure parser of the records in gpuerg/channel.h. It takes any bytes. */
#ifndef CLI_RUN_RECORDS_H
#define CLI_RUN_RECORDS_H

#include <gpuerg/channel.h>

typedef enum {
    CLI_RECORD_REGION,
    CLI_RECORD_SKIPPED,    /* of an unknown kind, or with values that make no sense */
    CLI_RECORD_INCOMPLETE, /* it goes on past the bytes given */
    CLI_RECORD_BROKEN,     /* its length is impossible, so the next one cannot be found */
} cli_record_outcome;

typedef struct {
    size_t bytes;       /* of a region or a skipped record */
    const char *device; /* both point into the parsed bytes */
    const char *label;
    double start;
    double end;
} cli_record;

cli_record_outcome cli_record_parse(const char *data, size_t bytes, cli_record *record);

#endif
