/* Reads a result that was saved as JSON, by the command or from Python. */
#ifndef STORE_SAVED_RESULT_H
#define STORE_SAVED_RESULT_H

#include "store/result.h"

#include <jansson.h>

/* Returns NULL, or the cause of a failure, which the caller frees. Destroy the result after one
 * too.
 */
char *saved_result_read(const char *path, energy_result *result);

/* Of JSON that this gpuerg has just written. Leaves `result` alone if there is none. */
void saved_result_load(FILE *stream, energy_result *result);

/* Whether it is sound JSON of that kind, and not, say, a search's. */
bool saved_result_is_likely(const char *path);

/* Where a result's JSON has a table: a list, an object for a single row, or NULL. */
const json_t *saved_result_table(const json_t *root, table_id id);

/* The members of that shape, from any object. False if its lists are longer than a file of that
 * size can hold. */
bool saved_record(const json_t *object, size_t file_bytes, const record_type *type, unsigned shape,
                  void *record);

#endif
