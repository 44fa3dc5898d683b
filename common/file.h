/* Reads the files that a command is given, which may be anything. */
#ifndef COMMON_FILE_H
#define COMMON_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* A regular file or a pipe; "-" is standard input. The text ends in a NUL. Returns NULL, or the
 * cause of a failure. The caller frees both. */
char *file_read(const char *path, int most_mebibytes, char **text, size_t *bytes);

/* The same without the mark that some editors put first. */
char *file_read_text(const char *path, int most_mebibytes, char **text, size_t *bytes);

typedef struct {
    const char *data;
    size_t bytes;
} mapped_file;

/* For a regular file of any size, which is read only where it is used. False for anything else. */
bool file_map(const char *path, mapped_file *file);
void file_unmap(const mapped_file *file);
/* Gives back the memory that reading up to about `place` took. `file` may be NULL. */
void file_release_pages(const mapped_file *file, const char *place);

/* False for all but a regular file, since nothing else can be read twice. */
bool file_starts_with(const char *path, const char *magic, size_t bytes);
/* Returns how many bytes it read: none, unless it is a regular file. */
size_t file_read_start(const char *path, char *start, size_t capacity);
/* Whether it is SQLite's, as a recording is. */
bool file_is_database(const char *path);

#endif
