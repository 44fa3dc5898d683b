#include "base/image_notes.h"

#include "base/files.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MARK "//gpuerg "
#define KERNEL MARK "kernel "
#define FILE_READ MARK "file "

void ergi_note_kernel(FILE *image, const char *symbol, const char *name) {
    fprintf(image, "\n" KERNEL "%s %s\n", symbol, name);
}

void ergi_note_file(FILE *image, const char *path, struct timespec started) {
    uint64_t stamp = ergi_file_stamp(path);
    struct stat facts;
    /* Of a file that has changed meanwhile, the compiler may have read either version. */
    bool is_settled = stat(path, &facts) == 0 && (facts.st_ctim.tv_sec != started.tv_sec
                                                      ? facts.st_ctim.tv_sec < started.tv_sec
                                                      : facts.st_ctim.tv_nsec < started.tv_nsec);
    fprintf(image, "\n" FILE_READ "%" PRIx64 " %s\n", is_settled ? stamp : 0, path);
}

static size_t start_of_notes(const char *text, size_t bytes) {
    size_t start = bytes;
    while (start > 0 && text[start - 1] == '\n') {
        const char *before = memrchr(text, '\n', start - 1);
        size_t line = before ? (size_t)(before + 1 - text) : 0;
        bool is_note = start - line > strlen(MARK) && memcmp(text + line, MARK, strlen(MARK)) == 0;
        if (!is_note && start - line > 1)
            break;
        start = line;
    }
    return start;
}

char *ergi_notes_copy(const void *image, size_t bytes) {
    size_t start = start_of_notes(image, bytes);
    return strndup((const char *)image + start, bytes - start);
}

size_t ergi_size_without_noted_files(const void *image, size_t bytes) {
    const char *text = image, *notes = text + start_of_notes(text, bytes);
    const char *first = memmem(notes, (size_t)(text + bytes - notes), FILE_READ, strlen(FILE_READ));
    return first ? (size_t)(first - text) : bytes;
}

/* What follows `word` and `end` at the start of `text`, or NULL. */
static const char *after(const char *text, const char *word, char end) {
    return text && ergi_starts_with(text, word) && text[strlen(word)] == end
               ? text + strlen(word) + 1
               : NULL;
}

bool ergi_notes_have_kernel(const char *notes, const char *symbol, const char *name) {
    for (const char *note = notes; (note = strstr(note, KERNEL)); note++)
        if (after(after(note + strlen(KERNEL), symbol, ' '), name, '\n'))
            return true;
    return false;
}

bool ergi_noted_files_are_unchanged(const void *image, size_t bytes) {
    char *notes = ergi_notes_copy(image, bytes), *rest = notes;
    bool are_unchanged = notes != NULL;
    for (char *line; are_unchanged && (line = strsep(&rest, "\n"));) {
        if (!ergi_starts_with(line, FILE_READ))
            continue;
        char *path;
        uint64_t stamp = strtoull(line + strlen(FILE_READ), &path, 16);
        are_unchanged = stamp && *path == ' ' && stamp == ergi_file_stamp(path + 1);
    }
    free(notes);
    return are_unchanged;
}
