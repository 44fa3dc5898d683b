#include "core/destination.h"

#include "common/file.h"
#include "common/text.h"
#include "core/message.h"
#include "core/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static int descriptor_named(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        size_t length = strlen(folders[i]);
        int descriptor;
        if (strncmp(path, folders[i], length) == 0 && !cli_parse_int(path + length, &descriptor))
            return descriptor;
    }
    return -1;
}

/* `name` in the folder of `path`. */
static char *sibling(const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    return slash ? text_format("%.*s/%s", (int)(slash - path), path, name)
                 : text_format("./%s", name);
}

/* Unlike realpath(), this follows a link to a file that is yet to be made. */
static char *follow_links(const char *path) {
    char *current = text_format("%s", path);
    for (int i = 0; i < MAX_LINKS && descriptor_named(current) < 0; i++) {
        char target[PATH_MAX] = "";
        if (readlink(current, target, sizeof target - 1) < 0)
            break;
        char *next = target[0] == '/' ? text_format("%s", target) : sibling(current, target);
        free(current);
        current = next;
    }
    return current;
}

int cli_destination_descriptor(const char *path) {
    char *target = follow_links(path);
    int descriptor = descriptor_named(target);
    free(target);
    return descriptor;
}

bool cli_is_same_file(const char *path, const char *other) {
    struct stat one, two;
    return stat(path, &one) == 0 && stat(other, &two) == 0 && S_ISREG(one.st_mode) &&
           one.st_dev == two.st_dev && one.st_ino == two.st_ino;
}

/* What the file is if it holds measurements that no result can stand in for, or else NULL. */
static const char *precious_kind(const char *path) {
    static const char resume[] = "gpuerg-tune ";
    if (file_is_database(path))
        return "a recording or another database";
    return file_starts_with(path, resume, strlen(resume)) ? "a search's resume file" : NULL;
}

/* The functions below return 0 or an errno value. */

static int write_all(int file, const char *bytes, size_t count) {
    while (count > 0) {
        ssize_t written = write(file, bytes, count);
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
        } else if (errno == EAGAIN) { /* a program that shares the stream made it non-blocking */
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

/* Bytes, or else what a printer gives. */
typedef struct {
    const char *bytes;
    size_t count;
    cli_printer print;
    void *user;
} content;

typedef struct {
    int file;
    int error;
} sink;

static ssize_t write_to_sink(void *cookie, const char *bytes, size_t count) {
    sink *to = cookie;
    if (!to->error)
        to->error = write_all(to->file, bytes, count);
    return to->error ? 0 : (ssize_t)count;
}

static int write_content(int file, const content *what) {
    if (!what || !what->print)
        return what ? write_all(file, what->bytes, what->count) : 0;
    sink to = {file, 0};
    FILE *stream = fopencookie(&to, "w", (cookie_io_functions_t){.write = write_to_sink});
    if (!stream)
        out_of_memory();
    bool is_whole = what->print(stream, what->user);
    fclose(stream);
    return to.error || is_whole ? to.error : ECANCELED;
}

static int write_in_place(const char *path, const content *what) {
    int file = open(path, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return errno;
    int error = write_content(file, what);
    return close(file) != 0 && !error ? errno : error;
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* With NULL content, only tries the folder. `old` is the file to be replaced, or NULL. */
static int write_atomically(const char *path, const struct stat *old, const content *what) {
    char *target = follow_links(path);
    char *temporary = sibling(target, ".gpuerg-XXXXXX");
    int file = mkostemp(temporary, O_CLOEXEC);
    int error = file < 0 ? errno : 0;
    if (file >= 0) {
        /* Some file systems have no owners or modes, and only root can give a file away. */
        if (old)
            (void)!fchown(file, old->st_uid, old->st_gid);
        (void)fchmod(file, old ? old->st_mode & 0777 : new_file_mode());
        if (what && !(error = write_content(file, what)) && fsync(file) != 0)
            error = errno;
        if (close(file) != 0 && !error)
            error = errno;
        if (what && !error && rename(temporary, target) != 0)
            error = errno;
        if (!what || error)
            unlink(temporary);
    }
    free(temporary);
    free(target);
    return error;
}

/* With NULL content, only checks. */
static int write_path(const char *path, const content *what) {
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT ? write_atomically(path, NULL, what) : errno;
    if (S_ISDIR(old.st_mode))
        return EISDIR;
    if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return errno;
    if (!what)
        return 0;
    if (S_ISREG(old.st_mode)) {
        int error = write_atomically(path, &old, what);
        /* These mean a folder that is not ours, or a file that is mounted into a container. */
        if (error != EACCES && error != EPERM && error != EROFS && error != EBUSY)
            return error;
    }
    return write_in_place(path, what);
}

static int write_descriptor(int descriptor, const content *what) {
    int flags = fcntl(descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
        return EBADF;
    return write_content(descriptor, what);
}

static int deliver(const char *path, const content *what) {
    bool is_stdout = strcmp(path, "-") == 0;
    const char *kind = is_stdout ? NULL : precious_kind(path);
    if (kind)
        return cli_fail("will not write the result over '%s': it is %s", path, kind);
    int descriptor = cli_destination_descriptor(path);
    void (*previous)(int) = signal(SIGXFSZ, SIG_IGN);
    int error = descriptor >= 0 ? write_descriptor(descriptor, what) : write_path(path, what);
    signal(SIGXFSZ, previous);
    if (error)
        return cli_fail("cannot write to %s: %s", is_stdout ? "standard output" : path,
                        strerror(error));
    return CLI_EXIT_OK;
}

int cli_destination_check(const char *path) {
    return deliver(path, NULL);
}

int cli_destination_print(const char *path, cli_printer print, void *user) {
    return deliver(path, &(content){.print = print, .user = user});
}

int cli_destination_write(const char *path, const char *bytes, size_t count) {
    return deliver(path, &(content){.bytes = bytes, .count = count});
}
