/* record_flood COUNT: sends that many kernel records to `gpuerg profile`, as the injector does, and
 * as fast as a program can launch kernels. Like the injector, it never waits for room. */
#include <gpuerg/channel.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { RING_BYTES = 64 << 20, KERNELS = 300, BATCH = 10000, PER_SECOND = 300000 };

static erg_channel_header *header;

static void require(bool has_worked, const char *what) {
    if (!has_worked) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static void announce(const char *channel) {
    const size_t bytes = ERG_CHANNEL_DATA_OFFSET + RING_BYTES;
    int file = memfd_create("flood", MFD_ALLOW_SEALING);
    require(file >= 0 && ftruncate(file, (off_t)bytes) == 0 &&
                fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0,
            "the ring");
    header = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require(header != MAP_FAILED, "the ring");
    header->version = ERG_CHANNEL_VERSION;

    struct sockaddr_un to = {.sun_family = AF_UNIX};
    size_t length = strnlen(channel, sizeof to.sun_path - 1);
    memcpy(to.sun_path + 1, channel, length);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof file)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = (struct cmsghdr *)control;
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &file, sizeof file);
    int connection = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    require(connection >= 0 &&
                connect(connection, (struct sockaddr *)&to,
                        (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) == 0 &&
                sendmsg(connection, &message, 0) == 1,
            "the channel");
}

static void send_record(const void *record, size_t bytes) {
    uint64_t at = header->written_bytes;
    if (at + bytes - __atomic_load_n(&header->read_bytes, __ATOMIC_ACQUIRE) > RING_BYTES) {
        __atomic_fetch_add(&header->lost_records, 1, __ATOMIC_RELAXED);
        return;
    }
    char *ring = (char *)header + ERG_CHANNEL_DATA_OFFSET;
    for (size_t i = 0; i < bytes; i++)
        ring[(at + i) % RING_BYTES] = ((const char *)record)[i];
    __atomic_store_n(&header->written_bytes, at + bytes, __ATOMIC_RELEASE);
}

static void send_names(void) {
    for (uint32_t id = 1; id <= KERNELS; id++) {
        struct {
            erg_channel_name name;
            char text[20];
        } record = {{{sizeof record, ERG_CHANNEL_NAME}, id}, ""};
        snprintf(record.text, sizeof record.text, "kernel_%u", id);
        send_record(&record, sizeof record);
    }
}

int main(int argc, char **argv) {
    const char *channel = getenv(ERG_CHANNEL_VARIABLE);
    if (argc != 2 || !channel) {
        fputs("usage: gpuerg profile -- record_flood COUNT\n", stderr);
        return EXIT_FAILURE;
    }
    announce(channel);
    send_names();
    erg_channel_kernel kernel = {.record = {sizeof kernel, ERG_CHANNEL_KERNEL},
                                 .grid = {132, 1, 1},
                                 .block = {256, 1, 1},
                                 .registers = 32};
    double origin = erg_now();
    uint32_t random = 1;
    for (long i = 0, count = strtol(argv[1], NULL, 10); i < count; i++) {
        while (i % BATCH == 0 && erg_now() < origin + (double)(i + BATCH) / PER_SECOND)
            usleep(1000);
        /* Two streams, whose kernels overlap now and then. */
        random = random * 1664525 + 1013904223;
        kernel.name = 1 + (random >> 8) % KERNELS;
        kernel.work.stream = (uint32_t)(i % 2);
        kernel.work.start = origin + (double)i / PER_SECOND;
        kernel.work.end = kernel.work.start + (0.3 + 0.003 * kernel.name) / PER_SECOND;
        send_record(&kernel, sizeof kernel);
    }
    return EXIT_SUCCESS;
}
