/* Reads a result that was saved as JSON, by the command or from Python. */
#ifndef STORE_SAVED_RESULT_H
#define STORE_SAVED_RESULT_H

#include "store/result.h"

#include <jansson.h>

/* Returns NULL, or the cause of a failure, which the caller frees. Destroy the result after one
 * too.
 */
char *saved_result_read(const char *path, energy_result *result);

/* Of JSON that this gpuerg has just written. */
energy_result saved_result_of(const json_t *root);

/* Whether it is sound JSON of that kind, and not, say, a search's. */
bool saved_result_is_likely(const char *path);

/* Where a result's JSON has a table: a list, an object for a single row, or NULL. */
const json_t *saved_result_table(const json_t *root, table_id id);

/* The members of that shape, from any object. */
energy_row saved_row(const json_t *object, unsigned shape);

#endif
