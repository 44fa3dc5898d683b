#include "run/listener.h"

#include "common/text.h"

#include <gpuerg/channel.h>

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { ACCEPTS_AT_ONCE = 1024, RETRY_MILLISECONDS = 10 };

#define NAME_PREFIX "gpuerg-channel-"

bool cli_listener_watch(cli_listener *listener, int file) {
    return epoll_ctl(listener->events, EPOLL_CTL_ADD, file,
                     &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static int listen_at(cli_listener *listener, const char *name, bool is_abstract) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + is_abstract, name, strlen(name));
    socklen_t bytes = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
    int file = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (file >= 0 && (bind(file, (struct sockaddr *)&address, bytes) != 0 ||
                      listen(file, SOMAXCONN) != 0 || !cli_listener_watch(listener, file))) {
        close(file);
        return -1;
    }
    return file;
}

static char *folder_of(const char *path) {
    return text_format("%.*s", (int)(strrchr(path, '/') - path), path);
}

/* -1 unless it is this user's, and no other receiver has it. */
static int lock_folder(const char *name) {
    int folder = open(name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (folder >= 0 && (fstat(folder, &status) != 0 || status.st_uid != geteuid() ||
                        flock(folder, LOCK_EX | LOCK_NB) != 0)) {
        close(folder);
        return -1;
    }
    return folder;
}

static void remove_with_folder(const char *path) {
    char *folder = folder_of(path);
    unlink(path);
    rmdir(folder);
    free(folder);
}

/* Those of receivers that were killed. */
static void remove_stale_paths(void) {
    char *pattern = text_format(ERG_CHANNEL_PATH_FORMAT, NAME_PREFIX "*");
    glob_t found = {0};
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *name = folder_of(found.gl_pathv[i]);
        int folder = lock_folder(name);
        if (folder >= 0) {
            remove_with_folder(found.gl_pathv[i]);
            close(folder);
        }
        free(name);
    }
    globfree(&found);
    free(pattern);
}

/* Only senders in other network namespaces need it, so a run goes ahead without. */
static void listen_at_path(cli_listener *listener, const char *name) {
    remove_stale_paths();
    snprintf(listener->path, sizeof listener->path, ERG_CHANNEL_PATH_FORMAT, name);
    char *folder = folder_of(listener->path);
    if (mkdir(folder, 0700) == 0)
        listener->folder = lock_folder(folder);
    if (listener->folder >= 0)
        listener->sockets[1] = listen_at(listener, listener->path, false);
    /* As open as the abstract name: the key decides who may send. */
    if (listener->sockets[1] >= 0 && chmod(listener->path, 0666) == 0)
        fchmod(listener->folder, 0711);
    free(folder);
}

bool cli_listener_open(cli_listener *listener) {
    *listener = (cli_listener){
        .events = epoll_create1(EPOLL_CLOEXEC), .sockets = {-1, -1, -1}, .folder = -1};
    uint64_t random[3];
    if (listener->events < 0 || getrandom(random, sizeof random, 0) != sizeof random)
        return false;
    char name[32];
    snprintf(name, sizeof name, NAME_PREFIX "%016" PRIx64, random[0]);
    snprintf(listener->key, sizeof listener->key, "%016" PRIx64 "%016" PRIx64, random[1],
             random[2]);
    listener->sockets[0] = listen_at(listener, name, true);
    if (listener->sockets[0] < 0)
        return false;
    listen_at_path(listener, name);
    char own_name[32];
    snprintf(own_name, sizeof own_name, ERG_CHANNEL_ANCESTOR_FORMAT, (int)getpid());
    listener->sockets[2] = listen_at(listener, own_name, true);
    const char *outer =
        getenv(ERG_CHANNEL_VARIABLE) ? getenv(ERG_CHANNEL_RECEIVERS_VARIABLE) : NULL;
    char *list =
        text_format("%s:%u:%s %s", name, (unsigned)geteuid(), listener->key, outer ? outer : "");
    bool is_named = setenv(ERG_CHANNEL_RECEIVERS_VARIABLE, list, true) == 0 &&
                    setenv(ERG_CHANNEL_VARIABLE, name, true) == 0;
    free(list);
    return is_named;
}

void cli_listener_close(cli_listener *listener) {
    if (listener->events < 0)
        return;
    if (*listener->path)
        remove_with_folder(listener->path);
    for (size_t i = 0; i < listener->waiting_count; i++)
        close(listener->waiting[i]);
    const int files[] = {listener->sockets[0], listener->sockets[1], listener->sockets[2],
                         listener->folder, listener->events};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] >= 0)
            close(files[i]);
    listener->events = -1;
}

typedef struct {
    cli_listener *listener;
    void (*take)(int ring, pid_t pid, void *user);
    void *user;
} handover;

/* False, with the connection left open, if it has sent nothing yet and may still wait. */
static bool receive(const handover *to, int connection, bool may_wait) {
    int file = -1;
    char key[sizeof to->listener->key] = "";
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof file)];
    } control = {.bytes = {0}};
    /* Room for exactly one descriptor: the kernel closes any others. */
    struct msghdr message = {.msg_iov = &(struct iovec){.iov_base = key, .iov_len = sizeof key},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof file)};
    ssize_t bytes = recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (bytes < 0 && errno == EAGAIN && may_wait)
        return false;
    if (bytes >= 0 && control.header.cmsg_level == SOL_SOCKET &&
        control.header.cmsg_type == SCM_RIGHTS && control.header.cmsg_len == CMSG_LEN(sizeof file))
        memcpy(&file, CMSG_DATA(&control.header), sizeof file);
    struct ucred peer;
    socklen_t peer_bytes = sizeof peer;
    /* Any user can connect, but only the program's descendants have the key. */
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes) == 0 &&
        (peer.uid == geteuid() || peer.uid == 0 || memcmp(key, to->listener->key, sizeof key) == 0))
        to->take(file, peer.pid, to->user);
    if (file >= 0)
        close(file);
    close(connection);
    return true;
}

static void keep_waiting(const handover *to, int connection) {
    cli_listener *listener = to->listener;
    if (listener->waiting_count == LIMIT_WAITING_SENDERS) {
        receive(to, listener->waiting[0], false);
        memmove(listener->waiting, listener->waiting + 1, --listener->waiting_count * sizeof(int));
    }
    cli_listener_watch(listener, connection);
    listener->waiting[listener->waiting_count++] = connection;
}

void cli_listener_accept(cli_listener *listener, void (*take)(int ring, pid_t pid, void *user),
                         void *user) {
    handover to = {listener, take, user};
    size_t kept = 0;
    for (size_t i = 0; i < listener->waiting_count; i++)
        if (!receive(&to, listener->waiting[i], true))
            listener->waiting[kept++] = listener->waiting[i];
    listener->waiting_count = kept;
    listener->is_blocked = false;
    for (size_t i = 0; i < COUNT_OF(listener->sockets); i++) {
        for (int count = 0; count < ACCEPTS_AT_ONCE && listener->sockets[i] >= 0; count++) {
            int connection = accept4(listener->sockets[i], NULL, NULL, SOCK_CLOEXEC);
            listener->is_blocked |= connection < 0 && errno != EAGAIN;
            if (connection < 0)
                break;
            if (!receive(&to, connection, true))
                keep_waiting(&to, connection);
        }
    }
    if (listener->is_blocked)
        poll(NULL, 0, RETRY_MILLISECONDS); /* the socket stays readable */
}
