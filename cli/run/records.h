/* The pure parser of the records in gpuerg/channel.h. It takes any bytes. */
#ifndef CLI_RUN_RECORDS_H
#define CLI_RUN_RECORDS_H

#include <gpuerg/channel.h>

#include <stdbool.h>

typedef enum {
    CLI_RECORD_REGION,
    CLI_RECORD_OPEN, /* with the device, the label and the start of a region */
    CLI_RECORD_CLOSE,
    CLI_RECORD_UNITS,      /* with the device and the label of a region */
    CLI_RECORD_TRACE,      /* one of the injector's */
    CLI_RECORD_SKIPPED,    /* of an unknown kind, or with values that make no sense */
    CLI_RECORD_INCOMPLETE, /* it goes on past the bytes given */
    CLI_RECORD_BROKEN,     /* its length is impossible, so the next one cannot be found */
} cli_record_outcome;

typedef struct {
    size_t bytes; /* of any whole record */
    /* Of a region; the texts point into the parsed bytes: */
    const char *device;
    const char *label;
    double start;
    double end;
    bool lacks_work; /* since its process ended within it, before giving any */
    /* Of any record: */
    union {
        erg_channel_record record;
        erg_channel_open open;
        erg_channel_close close;
        erg_channel_units units;
        erg_channel_name name;
        erg_channel_remembered remembered;
        erg_channel_kernel kernel;
        erg_channel_transfer transfer;
        erg_channel_range range;
        erg_channel_losses losses;
        erg_channel_replay replay;
        erg_channel_counts counts;
        erg_channel_hold hold;
    } fixed;
    const char *texts[2]; /* those that follow it */
} cli_record;

cli_record_outcome cli_record_parse(const char *data, size_t bytes, cli_record *record);

#endif
