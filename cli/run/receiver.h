/* Receives the regions of the wrapped program and its descendants; see gpuerg/channel.h. */
#ifndef CLI_RUN_RECEIVER_H
#define CLI_RUN_RECEIVER_H

#include "run/listener.h"
#include "run/ring.h"

typedef struct {
    cli_listener listener; /* its `events` are readable when a sender comes or goes */
    cli_ring *rings;
    size_t ring_count;
    int64_t lost_records; /* a sender that cannot be read counts as one */
    bool has_refused_senders;
    bool has_lost_an_end; /* a sender has gone with work that it had yet to write */
} cli_receiver;

/* Names the channel in this process's environment, for a child to inherit. Returns an exit status,
 * and has printed the cause of a failure. */
int cli_receiver_open(cli_receiver *receiver);
void cli_receiver_close(cli_receiver *receiver);

/* Returns whether a process has announced itself. */
bool cli_receiver_accept(cli_receiver *receiver);

/* Takes a sender that has gone by `end`, with work that it had yet to write. */
typedef void (*cli_loss_handler)(const cli_sender *sender, double end, void *user);

/* A sender's open spans end when it does, or at `stop`, which is NaN while the run goes on. */
void cli_receiver_drain(cli_receiver *receiver, double stop, cli_record_handler handle,
                        cli_loss_handler lose, void *user);

/* Whether any sender, present or gone, has work that it has not written. */
bool cli_receiver_lacks_work(const cli_receiver *receiver);

#endif
