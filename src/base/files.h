/* Whole files. gpuerg_private.h has those of the user's cache folder. */
#ifndef ERGI_BASE_FILES_H
#define ERGI_BASE_FILES_H

#include <gpuerg/core.h>

#include <limits.h>

/* *data is from malloc(), with a NUL after its *bytes. ERG_ERROR_NOT_FOUND for a missing file. */
erg_status ergi_file_read(const char *path, char **data, size_t *bytes);

/* A number that changes when the file does; 0 where there is none. */
uint64_t ergi_file_stamp(const char *path);

/* Writes all of it to a file that is open at its end. False, with errno set, on failure. */
bool ergi_file_append(int file, const void *data, size_t bytes);

#endif
