#include "base/files.h"

#include "base/error.h"
#include "base/hash.h"

#include <gpuerg_private.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

erg_status erg_cache_path(const char *name, char *path) {
    const char *root = secure_getenv("XDG_CACHE_HOME");
    const char *folder = "gpuerg";
    /* The XDG specification says to ignore a relative path. */
    if (!root || root[0] != '/') {
        root = secure_getenv("HOME");
        folder = ".cache/gpuerg";
    }
    if (!root || root[0] != '/')
        return ERGI_FAIL(ERG_ERROR_IO, "there is no cache folder: set XDG_CACHE_HOME or HOME");
    if (snprintf(path, PATH_MAX, "%s/%s/%s", root, folder, name) >= PATH_MAX)
        return ERGI_FAIL(ERG_ERROR_IO, "the cache folder's path is too long");
    return ERG_OK;
}

static erg_status fail(const char *action, const char *path) {
    return ERGI_FAIL(ERG_ERROR_IO, "cannot %s %s: %s", action, path, strerror(errno));
}

static erg_status read_all(int file, const char *path, char **data, size_t *bytes) {
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return fail("read", path);
    if (!S_ISREG(facts.st_mode))
        return ERGI_FAIL(ERG_ERROR_IO, "cannot read %s: it is not a plain file", path);
    size_t size = (size_t)facts.st_size, done = 0;
    char *text = malloc(size + 1);
    if (!text)
        return ERGI_OUT_OF_MEMORY();
    for (ssize_t step; done < size && (step = read(file, text + done, size - done)) != 0;) {
        if (step > 0) {
            done += (size_t)step;
        } else if (errno != EINTR) {
            free(text);
            return fail("read", path);
        }
    }
    text[done] = '\0';
    *data = text;
    *bytes = done;
    return ERG_OK;
}

erg_status ergi_file_read(const char *path, char **data, size_t *bytes) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 && errno == ENOENT)
        return ERGI_FAIL(ERG_ERROR_NOT_FOUND, "%s does not exist", path);
    if (file < 0)
        return fail("open", path);
    erg_status status = read_all(file, path, data, bytes);
    close(file);
    return status;
}

uint64_t ergi_file_stamp(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return 0;
    char marks[160];
    snprintf(marks, sizeof marks, "%lu %ld %ld.%ld %ld.%ld", facts.st_ino, facts.st_size,
             facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, facts.st_ctim.tv_sec,
             facts.st_ctim.tv_nsec);
    return ergi_hash(ERGI_HASH_START, marks, strlen(marks));
}

/* A failure shows when the file is created. */
static void create_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

/* A write beyond the limit on a file's size raises SIGXFSZ, which would end the host program. */
static bool has_room(int file, size_t bytes) {
    struct rlimit limit;
    struct stat facts;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || fstat(file, &facts) != 0 ||
           (rlim_t)facts.st_size + bytes <= limit.rlim_cur;
}

bool ergi_file_append(int file, const void *data, size_t bytes) {
    if (!has_room(file, bytes)) {
        errno = EFBIG;
        return false;
    }
    for (size_t done = 0; done < bytes;) {
        ssize_t step = write(file, (const char *)data + done, bytes - done);
        if (step >= 0)
            done += (size_t)step;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

erg_status erg_cache_replace(const char *path, const void *data, size_t bytes) {
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft)
        return ERGI_FAIL(ERG_ERROR_IO, "cannot write %s: the path is too long", path);
    create_folders(draft);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return fail("create", path);
    bool written = ergi_file_append(file, data, bytes);
    if (close(file) == 0 && written && rename(draft, path) == 0)
        return ERG_OK;
    erg_status status = fail("write", path);
    unlink(draft);
    return status;
}
