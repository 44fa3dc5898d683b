/* Puts the injector's records into the recording. */
#ifndef CLI_RUN_TRACER_H
#define CLI_RUN_TRACER_H

#include "analysis/symbols.h"
#include "run/exchange.h"
#include "run/ring.h"
#include "run/untraced.h"
#include "store/writer.h"

/* Starts with only the first four set. */
typedef struct {
    recording_writer *writer;
    run_summary *summary;   /* its metadata takes the counts and the injector's warnings */
    erg_monitor *monitor;   /* learns which GPUs have run work; may be NULL */
    cli_exchange *exchange; /* learns when; may be NULL */
    void *kernels;          /* a search tree */
    int64_t kernel_count;
    int64_t site_count;
    symbol_files symbols;
    int64_t sender_count;
    int64_t transfer_labels[ERG_CHANNEL_MEMSET + 1];
    int64_t others_label;   /* 0 until there are too many kernels */
    cli_untraced *untraced; /* of each device; NULL until a schedule needs them */
    int64_t untraced_label;
    int64_t skipped;
    int64_t dropped;
    int64_t unmeasured;
    bool has_news;
} cli_tracer;

void cli_tracer_free(cli_tracer *tracer);

void cli_tracer_take(cli_tracer *tracer, const cli_record *record, cli_sender *sender);

/* Before a commit: records the time that the run's schedule, if it has one, has left untraced. */
void cli_tracer_write_untraced(cli_tracer *tracer);

/* Puts the counts into the metadata. Returns whether records have come since the last call. */
bool cli_tracer_note_counts(cli_tracer *tracer);

#endif
