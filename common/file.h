/* Reads the files that a command is given, which may be anything. */
#ifndef COMMON_FILE_H
#define COMMON_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* A regular file or a pipe; "-" is standard input. The text ends in a NUL. Returns NULL, or the
 * cause of a failure. The caller frees both. */
char *file_read(const char *path, int most_mebibytes, char **text, size_t *bytes);

/* False for all but a regular file, since nothing else can be read twice. */
bool file_starts_with(const char *path, const char *magic, size_t bytes);
/* Whether it is SQLite's, as a recording is. */
bool file_is_database(const char *path);

#endif
