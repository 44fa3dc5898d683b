/* Members of JSON objects. What the library marks as unknown (NaN, -1, "") is null here, and reads
 * back as the same marks. */
#ifndef COMMON_JSON_H
#define COMMON_JSON_H

#include "common/text.h"

#include <jansson.h>
#include <stdint.h>

enum { RESULT_SCHEMA_VERSION = 1 };
#define RESULT_JSON_PRECISION JSON_REAL_PRECISION(15)

/* Takes any bytes. */
json_t *json_text(const char *text);

void json_set_string(json_t *object, const char *key, const char *text);
void json_set_number(json_t *object, const char *key, double value);
void json_set_count(json_t *object, const char *key, int64_t value);

/* 1, 0, or -1 for unknown. */
void json_set_flag(json_t *object, const char *key, int value);

/* Adds an empty one, which `object` owns. */
json_t *json_set_array(json_t *object, const char *key);
json_t *json_set_object(json_t *object, const char *key);
json_t *json_append_object(json_t *array);

const char *json_get_string(const json_t *object, const char *key);
double json_get_number(const json_t *object, const char *key);
int64_t json_get_count(const json_t *object, const char *key);

/* Adds to the object's "warnings", unless the very same warning is there. */
void json_warn(json_t *object, const char *code, const char *format, ...) PRINTF_LIKE(3);

/* A list's strings, integers, or its warnings' codes. The caller frees the text. */
char *json_join(const json_t *array, const char *separator);

#endif
