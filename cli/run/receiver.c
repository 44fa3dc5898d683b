#include "run/receiver.h"

#include "common/limits.h"
#include "common/text.h"
#include "core/message.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each takes a descriptor. The end of a later one is noticed at the next drain. */
enum { MOST_WATCHED_SENDERS = 256 };

/* Older headers lack it. It is the same on every architecture. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

int cli_receiver_open(cli_receiver *receiver) {
    *receiver = (cli_receiver){0};
    return cli_listener_open(&receiver->listener)
               ? CLI_EXIT_OK
               : cli_fail("cannot open the channel for regions: %s", strerror(errno));
}

static void drop(cli_ring *ring) {
    if (ring->exit_file >= 0)
        close(ring->exit_file);
    cli_ring_unmap(ring);
}

void cli_receiver_close(cli_receiver *receiver) {
    for (size_t i = 0; i < receiver->ring_count; i++)
        drop(&receiver->rings[i]);
    free(receiver->rings);
    cli_listener_close(&receiver->listener);
}

static void add_sender(int file, pid_t pid, void *user) {
    cli_receiver *receiver = user;
    cli_ring ring;
    if (receiver->ring_count == LIMIT_SENDERS) {
        receiver->has_refused_senders = true;
        return;
    }
    if (file < 0 || !cli_ring_map(&ring, file, pid)) {
        receiver->lost_records++;
        return;
    }
    ring.sender.complete_at = erg_now();
    if (receiver->ring_count < MOST_WATCHED_SENDERS)
        ring.exit_file = (int)syscall(SYS_pidfd_open, pid, 0);
    if (ring.exit_file >= 0)
        cli_listener_watch(&receiver->listener, ring.exit_file);
    receiver->rings = xresize(receiver->rings, receiver->ring_count + 1, sizeof ring);
    receiver->rings[receiver->ring_count++] = ring;
}

bool cli_receiver_accept(cli_receiver *receiver) {
    size_t known = receiver->ring_count;
    /* Senders that wait for a descriptor count as lost until they have been let in. */
    receiver->lost_records -= receiver->listener.is_blocked;
    cli_listener_accept(&receiver->listener, add_sender, receiver);
    receiver->lost_records += receiver->listener.is_blocked;
    return receiver->ring_count > known;
}

static bool has_exited(const cli_ring *ring) {
    if (ring->exit_file >= 0)
        return poll(&(struct pollfd){.fd = ring->exit_file, .events = POLLIN}, 1, 0) > 0;
    return ring->sender.pid > 0 && kill(ring->sender.pid, 0) != 0 && errno == ESRCH;
}

void cli_receiver_drain(cli_receiver *receiver, double stop, cli_record_handler handle,
                        cli_loss_handler lose, void *user) {
    size_t kept = 0;
    for (size_t i = 0; i < receiver->ring_count; i++) {
        cli_ring *ring = &receiver->rings[i];
        /* Asked first, so that its last records are not missed. */
        bool has_gone = has_exited(ring);
        double end = fmin(stop, erg_now());
        ring->sender.withholds = cli_ring_withholds(ring);
        if (!ring->sender.withholds)
            ring->sender.complete_at = end;
        receiver->lost_records += cli_ring_drain(ring, handle, user);
        if (has_gone || !isnan(stop))
            receiver->lost_records += cli_ring_end_spans(ring, end, handle, user);
        if (has_gone && ring->sender.withholds) {
            receiver->has_lost_an_end = true;
            lose(&ring->sender, end, user);
        }
        if (has_gone)
            drop(ring);
        else
            receiver->rings[kept++] = *ring;
    }
    receiver->ring_count = kept;
}

bool cli_receiver_lacks_work(const cli_receiver *receiver) {
    for (size_t i = 0; i < receiver->ring_count; i++)
        if (receiver->rings[i].sender.withholds)
            return true;
    return receiver->has_lost_an_end;
}
