#include "render/record.h"

#include "common/json.h"

#include <stdlib.h>
#include <string.h>

json_t *json_of_warnings(warning_list warnings) {
    json_t *array = json_array();
    for (size_t i = 0; i < warnings.count; i++) {
        json_t *entry = json_append_object(array);
        json_set_string(entry, "code", warnings.items[i].code);
        json_set_string(entry, "message", warnings.items[i].message);
    }
    return array;
}

static json_t *json_of_path(const char *path) {
    json_t *levels = json_array();
    char *text = text_format("%s", path);
    for (char *rest = *text ? text : NULL; rest;)
        json_array_append_new(levels, json_text(strsep(&rest, "\n")));
    free(text);
    return levels;
}

static json_t *json_of_nested(const field_spec *field, const void *record) {
    if (!record)
        return json_null();
    json_t *object = json_object();
    json_set_record(object, field->nested, field->nested_shape, record);
    return object;
}

static json_t *json_of_list(const field_spec *field, record_list list) {
    if (field->type == FIELD_SIZES && list.count == 0)
        return json_null();
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(
            array, field->nested
                       ? json_of_nested(field, (const char *)list.items + i * field->nested->size)
                   : field->type == FIELD_TEXTS ? json_text(((const char *const *)list.items)[i])
                                                : json_integer(((const int64_t *)list.items)[i]));
    return array;
}

void json_set_field(json_t *object, const field_spec *field, const void *record) {
    union {
        double number;
        int64_t count;
        bool flag;
        const char *text;
        erg_method method;
        warning_list warnings;
        const void *nested;
        record_list list;
    } value = {0};
    const char *key = field->key;
    memcpy(&value, &FIELD_AT(char, record, field), field_size(field));
    if (field->instead_of_zero && value.number == 0)
        memcpy(&value, (const char *)record + field->instead_of_zero, sizeof value.number);
    switch (field->type) {
    case FIELD_NUMBER: json_set_number(object, key, value.number); break;
    case FIELD_COUNT: json_set_count(object, key, value.count); break;
    case FIELD_FLAG: json_set_flag(object, key, value.flag); break;
    case FIELD_TEXT: json_set_string(object, key, value.text); break;
    case FIELD_NAME: json_object_set_new(object, key, json_text(value.text)); break;
    case FIELD_PATH: json_object_set_new(object, key, json_of_path(value.text)); break;
    case FIELD_METHOD:
        json_set_string(object, key, value.method ? erg_method_name(value.method) : NULL);
        break;
    case FIELD_WARNINGS: json_object_set_new(object, key, json_of_warnings(value.warnings)); break;
    case FIELD_RECORD: json_object_set_new(object, key, json_of_nested(field, value.nested)); break;
    default: json_object_set_new(object, key, json_of_list(field, value.list));
    }
}

void json_set_record(json_t *object, const record_type *type, unsigned shape, const void *record) {
    FOR_FIELDS (field, type)
        if (field_is_shown(field, shape))
            json_set_field(object, field, record);
}

json_t *json_result_with(warning_list warnings) {
    json_t *result = json_object();
    json_set_count(result, "schema", RESULT_SCHEMA_VERSION);
    json_object_set_new(result, "warnings", json_of_warnings(warnings));
    return result;
}

void render_record(FILE *stream, const record_type *type, const void *record) {
    json_t *object = json_of_nested(&(field_spec){.nested = type}, record);
    json_dumpf(object, stream, RESULT_JSON_PRECISION);
    json_decref(object);
}
