/* Structs as JSON, by their description. */
#ifndef RENDER_RECORD_H
#define RENDER_RECORD_H

#include "store/field.h"

#include <jansson.h>

void json_set_field(json_t *object, const field_spec *field, const void *record);

/* Sets the members that a struct of that shape shows. */
void json_set_record(json_t *object, const record_type *type, unsigned shape, const void *record);

json_t *json_of_warnings(warning_list warnings);

/* What every result starts as: the schema's version, and its warnings. */
json_t *json_result_with(warning_list warnings);

/* A struct alone, on one line. */
void render_record(FILE *stream, const record_type *type, const void *record);

#endif
