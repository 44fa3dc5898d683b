/* Where a result's bytes go. A regular file is replaced whole or not at all; descriptors, devices
 * and FIFOs are written in place; symbolic links are followed; a recording is never replaced.
 * Those that return an exit status have printed the cause of a failure. */
#ifndef CLI_CORE_DESTINATION_H
#define CLI_CORE_DESTINATION_H

#include <stdbool.h>
#include <stdio.h>

/* The descriptor that a path such as "-", /dev/stderr or /dev/fd/3 names, or -1. */
int cli_destination_descriptor(const char *path);

/* Whether a write is likely to succeed. Changes nothing. */
int cli_destination_check(const char *path);
int cli_destination_write(const char *path, const char *bytes, size_t count);

/* Returns false after printing the cause of a failure of its own; a file is then left as it was.
 * It may be called more than once. */
typedef bool (*cli_printer)(FILE *stream, void *user);
int cli_destination_print(const char *path, cli_printer print, void *user);

/* Whether both paths lead to one regular file that exists. */
bool cli_is_same_file(const char *path, const char *other);

#endif
