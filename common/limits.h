/* How much input the command takes. docs/limits.md lists these. */
#ifndef COMMON_LIMITS_H
#define COMMON_LIMITS_H

enum {
    LIMIT_OPTIONS = 4096,
    LIMIT_HOURS = 10000,
    LIMIT_RUNS = 10000,

    LIMIT_FILE_MEBIBYTES = 256,   /* a kernel, a JSON result or a carbon file */
    LIMIT_CUBIN_MEBIBYTES = 1024, /* in a fat binary, once it is unpacked */
    LIMIT_OPTION_FILE_MEBIBYTES = 1,
    LIMIT_FIFO_PATIENCE_SECONDS = 2,
    LIMIT_JSON_DEPTH = 32,
    /* What a JSON file may take in memory, as values and as rows, over its size. */
    LIMIT_JSON_GROWTH = 12,
    LIMIT_ROW_GROWTH = 3,
    LIMIT_JSON_FREE_MEBIBYTES = 4,
    LIMIT_PARAMETERS = 64, /* of a configuration in a JSON result */
    LIMIT_CARBON_ROWS = 2000000,
    LIMIT_CARBON_COLUMNS = 1024,
    LIMIT_CARBON_HEADER_KIBIBYTES = 64,
    LIMIT_MERGED_FILES = 100000,

    /* Of a recording; the warnings also of a JSON result. */
    LIMIT_DEVICES = 1024,
    LIMIT_METADATA = 1000,
    LIMIT_WARNINGS = 1000,
    LIMIT_KERNELS = 1000000,
    LIMIT_SITES = 1000000,
    LIMIT_LABEL_BYTES = 4096,    /* of a region; the library takes no more */
    LIMIT_VALUE_KIBIBYTES = 257, /* the channel's longest text, with every byte escaped */
    LIMIT_COMMAND_MEBIBYTES = 32,

    /* Of the channel. */
    LIMIT_SENDERS = 4096,
    LIMIT_SENDER_NAMES = 1 << 20,
};

/* In one sample of a hardware counter. */
#define LIMIT_COUNT 1e18

#endif
