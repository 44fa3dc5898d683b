#include "run/receiver.h"

#include "common/limits.h"
#include "common/text.h"
#include "core/message.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A sender passes its ring straight after it connects. */
enum { ANNOUNCEMENT_MILLISECONDS = 1000, ACCEPTS_AT_ONCE = 1024 };

int cli_receiver_open(cli_receiver *receiver) {
    *receiver = (cli_receiver){.listener = -1};
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) == sizeof unique)
        receiver->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (receiver->listener >= 0) {
        /* An abstract name leaves nothing behind, even after kill -9. */
        struct sockaddr_un address = {.sun_family = AF_UNIX};
        char *name = address.sun_path + 1;
        int length = snprintf(name, sizeof address.sun_path - 1, "gpuerg-%016" PRIx64, unique);
        socklen_t bytes = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
        if (bind(receiver->listener, (struct sockaddr *)&address, bytes) == 0 &&
            listen(receiver->listener, SOMAXCONN) == 0 &&
            setenv(ERG_CHANNEL_VARIABLE, name, true) == 0)
            return CLI_EXIT_OK;
    }
    return cli_fail("cannot open the channel for regions: %s", strerror(errno));
}

void cli_receiver_close(cli_receiver *receiver) {
    for (size_t i = 0; i < receiver->ring_count; i++)
        cli_ring_unmap(&receiver->rings[i]);
    free(receiver->rings);
    if (receiver->listener >= 0)
        close(receiver->listener);
}

/* -1 if none came. */
static int receive_file(int connection) {
    int file = -1;
    char byte;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof file)];
    } control = {.bytes = {0}};
    /* Room for exactly one descriptor: the kernel closes any others. */
    struct msghdr message = {.msg_iov = &(struct iovec){.iov_base = &byte, .iov_len = 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof file)};
    poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, ANNOUNCEMENT_MILLISECONDS);
    if (recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) >= 0 &&
        control.header.cmsg_level == SOL_SOCKET && control.header.cmsg_type == SCM_RIGHTS &&
        control.header.cmsg_len == CMSG_LEN(sizeof file))
        memcpy(&file, CMSG_DATA(&control.header), sizeof file);
    return file;
}

static void add_sender(cli_receiver *receiver, int connection) {
    struct ucred peer;
    socklen_t bytes = sizeof peer;
    /* Any user can connect to an abstract name. */
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) != 0 ||
        (peer.uid != geteuid() && peer.uid != 0))
        return;
    if (receiver->ring_count == LIMIT_SENDERS) {
        receiver->has_refused_senders = true;
        return;
    }
    int file = receive_file(connection);
    cli_ring ring;
    if (file >= 0 && cli_ring_map(&ring, file, peer.pid)) {
        receiver->rings = xresize(receiver->rings, receiver->ring_count + 1, sizeof ring);
        receiver->rings[receiver->ring_count++] = ring;
    } else {
        receiver->lost_records++;
    }
    if (file >= 0)
        close(file);
}

/* Without a descriptor to spare, senders wait. They count as lost until they have been let in. */
static void note_blockage(cli_receiver *receiver, bool is_blocked) {
    enum { RETRY_MILLISECONDS = 10 };
    receiver->lost_records += (int)is_blocked - (int)receiver->is_blocked;
    receiver->is_blocked = is_blocked;
    if (is_blocked)
        poll(NULL, 0, RETRY_MILLISECONDS); /* the listener stays readable */
}

bool cli_receiver_accept(cli_receiver *receiver) {
    size_t known = receiver->ring_count;
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        int connection = accept4(receiver->listener, NULL, NULL, SOCK_CLOEXEC);
        note_blockage(receiver, connection < 0 && errno != EAGAIN);
        if (connection < 0)
            break;
        add_sender(receiver, connection);
        close(connection);
    }
    return receiver->ring_count > known;
}

void cli_receiver_drain(cli_receiver *receiver, cli_record_handler handle, void *user) {
    size_t kept = 0;
    for (size_t i = 0; i < receiver->ring_count; i++) {
        cli_ring *ring = &receiver->rings[i];
        /* Asked first, so that its last records are not missed. */
        bool has_gone = ring->sender.pid > 0 && kill(ring->sender.pid, 0) != 0 && errno == ESRCH;
        receiver->lost_records += cli_ring_drain(ring, handle, user);
        receiver->has_lost_an_end |= has_gone && cli_ring_withholds(ring);
        if (has_gone)
            cli_ring_unmap(ring);
        else
            receiver->rings[kept++] = *ring;
    }
    receiver->ring_count = kept;
}

bool cli_receiver_lacks_work(const cli_receiver *receiver) {
    for (size_t i = 0; i < receiver->ring_count; i++)
        if (cli_ring_withholds(&receiver->rings[i]))
            return true;
    return receiver->has_lost_an_end;
}
