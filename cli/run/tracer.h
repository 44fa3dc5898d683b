/* Puts the injector's records into the recording. */
#ifndef CLI_RUN_TRACER_H
#define CLI_RUN_TRACER_H

#include "analysis/symbols.h"
#include "run/exchange.h"
#include "run/receiver.h"
#include "run/untraced.h"
#include "run/withheld.h"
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
    cli_withheld *withheld; /* of each device; NULL until a sender withholds work */
    int64_t untraced_label;
    int64_t skipped;
    int64_t dropped;
    int64_t unmeasured;
    bool has_news;
} cli_tracer;

void cli_tracer_free(cli_tracer *tracer);

void cli_tracer_take(cli_tracer *tracer, const cli_record *record, cli_sender *sender);

/* Records as untraced the time up to `end` whose work a sender has taken with it. */
void cli_tracer_lose(cli_tracer *tracer, const cli_sender *sender, double end);

/* Before a commit: likewise the time that a schedule leaves out, or whose work is yet to come. */
void cli_tracer_write_untraced(cli_tracer *tracer, const cli_receiver *receiver);

/* Puts the counts into the metadata. Returns whether records have come since the last call. */
bool cli_tracer_note_counts(cli_tracer *tracer);

#endif
