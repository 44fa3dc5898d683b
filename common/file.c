#include "common/file.h"

#include "common/limits.h"
#include "common/text.h"

#include <gpuerg_private.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_PIECE_BYTES = 1 << 16 };

typedef struct {
    int file;
    char *data;
    size_t bytes;
} reading;

/* The functions that return text return NULL, or the cause of a failure. */

/* Reads until the end, or until it has more than `most` bytes. */
static const char *read_to_end(reading *self, size_t most) {
    size_t capacity = 0;
    while (self->bytes <= most) {
        if (self->bytes >= capacity) {
            capacity = 2 * self->bytes + FIRST_PIECE_BYTES;
            capacity = capacity > most ? most + 1 : capacity;
            self->data = xresize(self->data, capacity + 1, 1);
        }
        ssize_t count = read(self->file, self->data + self->bytes, capacity - self->bytes);
        if (count > 0)
            self->bytes += (size_t)count;
        else if (count == 0)
            break;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = self->file, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return strerror(errno);
    }
    self->data[self->bytes] = '\0';
    return NULL;
}

/* A FIFO reads as empty until a writer opens it. Once one has, it may take its time. */
static const char *read_fifo(reading *self, size_t most) {
    struct pollfd source = {.fd = self->file, .events = POLLIN};
    bool is_silent = poll(&source, 1, 1000 * LIMIT_FIFO_PATIENCE_SECONDS) == 0;
    const char *failure = read_to_end(self, most);
    return !failure && is_silent && self->bytes == 0 ? "it is a FIFO that nothing writes to"
                                                     : failure;
}

static const char *read_any(reading *self, size_t most) {
    struct stat status;
    if (self->file < 0 || fstat(self->file, &status) != 0)
        return strerror(errno);
    if (S_ISFIFO(status.st_mode))
        return read_fifo(self, most);
    bool is_device = S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode);
    if (is_device && self->file != STDIN_FILENO && !isatty(self->file))
        return "it is a device, not a file";
    if (S_ISREG(status.st_mode) && (size_t)status.st_size > most) {
        self->bytes = (size_t)status.st_size;
        return NULL;
    }
    return read_to_end(self, most);
}

char *file_read(const char *path, int most_mebibytes, char **text, size_t *bytes) {
    bool is_stdin = strcmp(path, "-") == 0;
    size_t most = (size_t)most_mebibytes << 20;
    reading self = {.file = is_stdin ? STDIN_FILENO
                                     : open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    const char *failure = read_any(&self, most);
    if (!is_stdin && self.file >= 0)
        close(self.file);
    bool is_whole = !failure && self.bytes <= most;
    *bytes = self.bytes;
    *text = is_whole ? self.data : NULL;
    if (is_whole)
        return NULL;
    free(self.data);
    path = is_stdin ? "standard input" : path;
    if (failure)
        return text_format("cannot read %s: %s", path, failure);
    return text_format("cannot read %s: it is larger than the limit of %d MiB", path,
                       most_mebibytes);
}

bool file_map(const char *path, mapped_file *file) {
    struct stat status;
    int descriptor = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode)
                         ? open(path, O_RDONLY | O_CLOEXEC)
                         : -1;
    if (descriptor < 0)
        return false;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    *file = (mapped_file){data, (size_t)status.st_size};
    return data != MAP_FAILED;
}

void file_unmap(const mapped_file *file) {
    munmap((void *)file->data, file->bytes);
}

void file_release_pages(const mapped_file *file, const char *place) {
    enum { STRIDE_BYTES = 4 << 20 };
    if (file)
        madvise((void *)file->data, (size_t)(place - file->data) / STRIDE_BYTES * STRIDE_BYTES,
                MADV_DONTNEED);
}

char *file_read_text(const char *path, int most_mebibytes, char **text, size_t *bytes) {
    char *failure = file_read(path, most_mebibytes, text, bytes);
    size_t mark = *text ? erg_mark_bytes(*text, *bytes) : 0;
    *bytes -= mark;
    if (mark)
        memmove(*text, *text + mark, *bytes + 1);
    return failure;
}

size_t file_read_start(const char *path, char *start, size_t capacity) {
    struct stat status;
    int file =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return 0;
    ssize_t bytes = read(file, start, capacity);
    close(file);
    return bytes > 0 ? (size_t)bytes : 0;
}

bool file_starts_with(const char *path, const char *magic, size_t bytes) {
    char *start = xalloc(bytes);
    bool matches = file_read_start(path, start, bytes) == bytes && memcmp(start, magic, bytes) == 0;
    free(start);
    return matches;
}

bool file_is_database(const char *path) {
    static const char magic[] = "SQLite format 3";
    return file_starts_with(path, magic, sizeof magic);
}
