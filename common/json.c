#include "common/json.h"

#include "common/text.h"

#include <math.h>
#include <stdlib.h>

json_t *json_text(const char *text) {
    char *valid = text_valid_utf8(text);
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

void json_set_string(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, text && *text ? json_text(text) : json_null());
}

void json_set_number(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

void json_set_count(json_t *object, const char *key, int64_t value) {
    json_object_set_new(object, key, value >= 0 ? json_integer(value) : json_null());
}

void json_set_flag(json_t *object, const char *key, int value) {
    json_object_set_new(object, key, value >= 0 ? json_boolean(value) : json_null());
}

json_t *json_set_array(json_t *object, const char *key) {
    json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

json_t *json_set_object(json_t *object, const char *key) {
    json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *json_append_object(json_t *array) {
    json_array_append_new(array, json_object());
    return json_array_get(array, json_array_size(array) - 1);
}

const char *json_get_string(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double json_get_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

int64_t json_get_count(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

void json_warn(json_t *object, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = text_vformat(format, arguments);
    va_end(arguments);
    json_t *warning = json_object();
    json_set_string(warning, "code", code);
    json_set_string(warning, "message", message);
    free(message);

    json_t *warnings = json_object_get(object, "warnings");
    if (!warnings)
        warnings = json_set_array(object, "warnings");
    bool is_new = true;
    for (size_t i = 0; i < json_array_size(warnings); i++)
        is_new = is_new && !json_equal(warning, json_array_get(warnings, i));
    if (is_new)
        json_array_append(warnings, warning);
    json_decref(warning);
}

char *json_join(const json_t *array, const char *separator) {
    text_buffer buffer;
    text_buffer_open(&buffer);
    FILE *stream = buffer.stream;
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        fputs(i ? separator : "", stream);
        if (json_is_integer(item))
            fprintf(stream, "%" JSON_INTEGER_FORMAT, json_integer_value(item));
        else
            fputs(json_is_string(item) ? json_string_value(item) : json_get_string(item, "code"),
                  stream);
    }
    return text_buffer_close(&buffer);
}
