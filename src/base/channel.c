#include "base/channel.h"

#include "base/ancestors.h"
#include "base/fork.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Only the part that the receiver has yet to read takes memory. */
enum { RING_BYTES = 64 << 20, LEAST_RING_BYTES = 2 * ERG_CHANNEL_MAX_RECORD_BYTES };

enum { MOST_RECEIVERS = 8, WORD_SIZE = 108 };

typedef struct {
    char name[WORD_SIZE];
    char key[WORD_SIZE]; /* empty unless it is listed */
    uid_t owner;
    pid_t ancestor;             /* 0 unless it was found as one */
    erg_channel_header *header; /* NULL if it cannot be reached */
    size_t ring_bytes;
    uint64_t written_bytes;
    int unannounced_file; /* -1 once it has it */
} receiver;

typedef struct channel {
    struct channel *inherited; /* kept, so that a leak checker does not report it */
    unsigned generation;
    pthread_mutex_t mutex;
    receiver receivers[MOST_RECEIVERS];
    size_t count;
} channel;

/* A record, and the strings that follow it unless they are NULL. */
typedef struct {
    erg_channel_kind kind;
    const void *fixed;
    size_t fixed_bytes;
    const char *first;
    const char *second;
} message;

static _Atomic(channel *) current;

/* A file-size limit applies to a memfd too, and passing it raises SIGXFSZ. */
static size_t allowed_ring_bytes(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0)
        return 0;
    size_t bytes = RING_BYTES;
    while (bytes >= LEAST_RING_BYTES && ERG_CHANNEL_DATA_OFFSET + bytes > limit.rlim_cur)
        bytes /= 2;
    return bytes >= LEAST_RING_BYTES ? bytes : 0;
}

static void create_ring(receiver *self) {
    self->ring_bytes = allowed_ring_bytes();
    size_t bytes = ERG_CHANNEL_DATA_OFFSET + self->ring_bytes;
    int file = self->ring_bytes ? memfd_create("gpuerg", MFD_CLOEXEC | MFD_ALLOW_SEALING) : -1;
    if (file < 0)
        return;
    void *memory = MAP_FAILED;
    if (ftruncate(file, (off_t)bytes) == 0 && fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) {
        close(file);
        return;
    }
    madvise(memory, bytes, MADV_DONTFORK);
    self->header = memory;
    self->header->version = ERG_CHANNEL_VERSION;
    self->unannounced_file = file;
}

/* Once the receiver has gone, any user can take its name. */
static bool is_trusted(int connection, const receiver *to) {
    struct ucred peer;
    socklen_t bytes = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) != 0)
        return false;
    errno = EPERM;
    if (to->ancestor)
        return peer.pid == to->ancestor;
    return peer.uid == geteuid() || peer.uid == to->owner || peer.uid == 0;
}

static bool send_file(int connection, int file, char *key) {
    size_t bytes = strlen(key) + 1;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof file)];
    } control = {.bytes = {0}};
    struct msghdr header = {.msg_iov = &(struct iovec){.iov_base = key, .iov_len = bytes},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    control.header.cmsg_len = CMSG_LEN(sizeof file);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &file, sizeof file);
    return sendmsg(connection, &header, MSG_NOSIGNAL) == (ssize_t)bytes;
}

static bool reach(int connection, const receiver *to) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(to->name);
    memcpy(address.sun_path + 1, to->name, length);
    socklen_t bytes = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    if (connect(connection, (struct sockaddr *)&address, bytes) == 0)
        return true;
    /* An abstract name holds in one network namespace only. */
    return errno != EAGAIN && *to->key && !to->ancestor &&
           snprintf(address.sun_path, sizeof address.sun_path, ERG_CHANNEL_PATH_FORMAT, to->name) <
               (int)sizeof address.sun_path &&
           connect(connection, (struct sockaddr *)&address, sizeof address) == 0;
}

/* Leaves no descriptor in the host, unless the receiver's queue is full. */
static void announce(receiver *self) {
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool is_sent = connection >= 0 && reach(connection, self) && is_trusted(connection, self) &&
                   send_file(connection, self->unannounced_file, self->key);
    bool is_busy = !is_sent && errno == EAGAIN;
    if (connection >= 0)
        close(connection);
    if (is_busy)
        return;
    close(self->unannounced_file);
    self->unannounced_file = -1;
    if (!is_sent) {
        munmap(self->header, ERG_CHANNEL_DATA_OFFSET + self->ring_bytes);
        self->header = NULL;
    }
}

/* Drops the receivers that cannot be reached. */
static void announce_all(channel *self) {
    size_t kept = 0;
    for (receiver *to = self->receivers; to < self->receivers + self->count; to++) {
        if (to->header && to->unannounced_file >= 0)
            announce(to);
        if (to->header)
            self->receivers[kept++] = *to;
    }
    self->count = kept;
}

/* sudo, env -i and many launchers drop the variables. */
static void find_among_ancestors(channel *self) {
    pid_t pid = getppid();
    for (int i = 0; i < ERGI_MOST_ANCESTORS && pid > 0 && self->count < MOST_RECEIVERS; i++) {
        receiver *to = &self->receivers[self->count++];
        *to = (receiver){.key = "-", .ancestor = pid};
        snprintf(to->name, sizeof to->name, ERG_CHANNEL_ANCESTOR_FORMAT, (int)pid);
        create_ring(to);
        announce_all(self);
        pid = ergi_parent_of(pid);
    }
}

static void open_channel(channel *self) {
    const char *name = secure_getenv(ERG_CHANNEL_VARIABLE);
    if (!name && !getauxval(AT_SECURE))
        find_among_ancestors(self);
    if (!name || !*name || strlen(name) >= WORD_SIZE)
        return;
    bool is_listed = false;
    const char *list = secure_getenv(ERG_CHANNEL_RECEIVERS_VARIABLE);
    for (int length; list && self->count < MOST_RECEIVERS - 1; list += length) {
        receiver entry = {0};
        char owner[16];
        if (sscanf(list, " %107[^: ]:%15[0-9]:%107s%n", entry.name, owner, entry.key, &length) != 3)
            break;
        entry.owner = (uid_t)strtoul(owner, NULL, 10);
        is_listed |= strcmp(entry.name, name) == 0;
        self->receivers[self->count++] = entry;
    }
    if (!is_listed)
        memcpy(self->receivers[self->count++].name, name, strlen(name));
    for (size_t i = 0; i < self->count; i++)
        create_ring(&self->receivers[i]);
    announce_all(self);
}

/* This process's channel, locked; NULL without memory. An inherited one is left alone, since a
 * thread of the parent may have held its lock. */
static channel *lock_channel(void) {
    channel *self = atomic_load(&current);
    if (!self || ergi_is_inherited(self->generation)) {
        channel *fresh = calloc(1, sizeof *fresh);
        if (!fresh)
            return NULL;
        fresh->inherited = self;
        fresh->generation = ergi_generation();
        pthread_mutex_init(&fresh->mutex, NULL);
        pthread_mutex_lock(&fresh->mutex);
        if (atomic_compare_exchange_strong(&current, &self, fresh)) {
            open_channel(fresh);
            return fresh;
        }
        pthread_mutex_unlock(&fresh->mutex);
        free(fresh);
    }
    pthread_mutex_lock(&self->mutex);
    return self;
}

bool ergi_channel_is_open(void) {
    channel *self = lock_channel();
    if (!self)
        return false;
    bool is_open = self->count > 0;
    pthread_mutex_unlock(&self->mutex);
    return is_open;
}

static void append(receiver *self, const void *data, size_t bytes) {
    char *ring = (char *)self->header + ERG_CHANNEL_DATA_OFFSET;
    size_t offset = self->written_bytes % self->ring_bytes;
    size_t before_end = bytes < self->ring_bytes - offset ? bytes : self->ring_bytes - offset;
    memcpy(ring + offset, data, before_end);
    memcpy(ring, (const char *)data + before_end, bytes - before_end);
    self->written_bytes += bytes;
}

static void append_string(receiver *self, const char *text, size_t length) {
    append(self, text, length);
    append(self, "", 1);
}

static bool has_room(const receiver *self, size_t bytes) {
    uint64_t read_bytes = __atomic_load_n(&self->header->read_bytes, __ATOMIC_ACQUIRE);
    return self->written_bytes - read_bytes <= self->ring_bytes - bytes;
}

/* The receiver sees it only after publish(). False if there is no room. */
static bool write_record(receiver *to, const message *what) {
    size_t most_text = ERG_CHANNEL_MAX_RECORD_BYTES - what->fixed_bytes - 2;
    size_t first_length = what->first ? strnlen(what->first, most_text) : 0;
    size_t second_length = what->second ? strnlen(what->second, most_text - first_length) : 0;
    size_t text_bytes =
        (what->first ? first_length + 1 : 0) + (what->second ? second_length + 1 : 0);
    erg_channel_record start = {(uint32_t)(what->fixed_bytes + text_bytes), what->kind};
    if (!has_room(to, start.bytes))
        return false;
    append(to, &start, sizeof start);
    append(to, (const char *)what->fixed + sizeof start, what->fixed_bytes - sizeof start);
    if (what->first)
        append_string(to, what->first, first_length);
    if (what->second)
        append_string(to, what->second, second_length);
    return true;
}

static void publish(receiver *to) {
    __atomic_store_n(&to->header->written_bytes, to->written_bytes, __ATOMIC_RELEASE);
}

/* Closes the span `id` unless that is 0, and writes the record, or counts a loss for a NULL one.
 * The two are published at once, so that a kill neither doubles a span nor drops it. */
static bool broadcast(uint64_t id, const message *what) {
    channel *self = lock_channel();
    if (!self)
        return false;
    erg_channel_close closing = {.id = id};
    bool is_sent = false;
    for (receiver *to = self->receivers; to < self->receivers + self->count; to++) {
        bool is_closed =
            !id || !*to->key ||
            write_record(to, &(message){ERG_CHANNEL_CLOSE, &closing, sizeof closing, NULL, NULL});
        if (is_closed && what && write_record(to, what))
            is_sent = true;
        else
            __atomic_fetch_add(&to->header->lost_records, 1, __ATOMIC_RELAXED);
        publish(to);
    }
    pthread_mutex_unlock(&self->mutex);
    return is_sent;
}

bool ergi_channel_send(erg_channel_kind kind, const void *record, size_t bytes, const char *first,
                       const char *second) {
    return broadcast(0, &(message){kind, record, bytes, first, second});
}

void ergi_channel_send_region(uint64_t id, const char *device_unique_id, const char *label,
                              double start, double end) {
    erg_channel_region region = {.start = start, .end = end};
    broadcast(id, &(message){ERG_CHANNEL_REGION, &region, sizeof region, device_unique_id, label});
}

void ergi_channel_lose_span(uint64_t id) {
    broadcast(id, NULL);
}

void ergi_channel_open_span(uint64_t id, const char *device_unique_id, const char *label,
                            double start) {
    channel *self = lock_channel();
    if (!self)
        return;
    erg_channel_open span = {.id = id, .start = start};
    message opening = {ERG_CHANNEL_OPEN, &span, sizeof span, device_unique_id, label};
    /* Without room nothing is lost yet: its end may fit. */
    for (receiver *to = self->receivers; to < self->receivers + self->count; to++)
        if (*to->key && write_record(to, &opening))
            publish(to);
    pthread_mutex_unlock(&self->mutex);
}

void ergi_channel_set_withholding(bool withholds) {
    channel *self = lock_channel();
    if (!self)
        return;
    for (receiver *to = self->receivers; to < self->receivers + self->count; to++)
        __atomic_store_n(&to->header->withholds, withholds, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&self->mutex);
}

bool ergi_channel_is_crowded(void) {
    channel *self = lock_channel();
    if (!self)
        return false;
    bool is_crowded = false;
    for (receiver *to = self->receivers; to < self->receivers + self->count; to++)
        is_crowded |= !has_room(to, to->ring_bytes / 4);
    pthread_mutex_unlock(&self->mutex);
    return is_crowded;
}

void ergi_channel_flush(void) {
    const channel *known = atomic_load(&current);
    channel *self = known && !ergi_is_inherited(known->generation) ? lock_channel() : NULL;
    if (!self)
        return;
    announce_all(self);
    pthread_mutex_unlock(&self->mutex);
}
