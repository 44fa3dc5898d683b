/* Structs as JSON, by their description. */
#ifndef RENDER_RECORD_H
#define RENDER_RECORD_H

#include "store/field.h"

#include <jansson.h>

void json_set_field(json_t *object, const field_spec *field, const void *record);

/* Sets the members that a struct of that shape shows. */
void json_set_record(json_t *object, const record_type *type, unsigned shape, const void *record);

json_t *json_of_warnings(warning_list warnings);

#endif
