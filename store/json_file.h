/* JSON in a file, which may come from anyone. */
#ifndef STORE_JSON_FILE_H
#define STORE_JSON_FILE_H

#include <jansson.h>
#include <stdbool.h>

/* Whether it is a regular file that starts as JSON does. */
bool json_file_is_likely(const char *path);

/* Refuses what is past the limits, is of a later schema, or holds a figure that gpuerg never
 * writes. Returns NULL, or the cause of a failure, which the caller frees. `bytes` is the file's
 * size. */
char *json_file_read(const char *path, json_t **value, size_t *bytes);

#endif
