#include "store/saved_result.h"

#include "common/arena.h"
#include "common/json.h"
#include "common/limits.h"
#include "store/json_file.h"
#include "store/secrets.h"

#include <stdlib.h>
#include <string.h>

/* A row is large, and "{}" is not. */
typedef struct {
    size_t allowance;
    bool is_over;
} reading;

static bool has_room(reading *self, size_t count, size_t item_size) {
    self->is_over |= count * item_size > self->allowance;
    self->allowance -= self->is_over ? 0 : count * item_size;
    return !self->is_over;
}

static void *allocate_list(reading *self, const json_t *array, size_t item_size, size_t *count) {
    *count = has_room(self, json_array_size(array), item_size) ? json_array_size(array) : 0;
    return *count ? arena_keep(xalloc(*count * item_size)) : NULL;
}

static erg_method method_named(const char *name) {
    for (erg_method method = ERG_METHOD_NONE; method <= ERG_METHOD_MODELLED; method++)
        if (strcmp(name, erg_method_name(method)) == 0)
            return method;
    return ERG_METHOD_NONE;
}

static warning_list read_warnings(const json_t *array) {
    warning_list list = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *warning = json_array_get(array, i);
        if (*json_get_string(warning, "code"))
            warnings_add(&list, json_get_string(warning, "code"), "%s",
                         json_get_string(warning, "message"));
    }
    return list;
}

static void read_record(reading *self, const json_t *object, const record_type *type,
                        unsigned shape, void *record);

static void read_list(reading *self, const json_t *array, const field_spec *field, void *record) {
    size_t size = field->nested ? field->nested->size : sizeof(int64_t), count;
    char *items = allocate_list(self, array, size, &count);
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(array, i);
        if (field->nested)
            read_record(self, item, field->nested, field->nested_shape, items + i * size);
        else if (field->type == FIELD_TEXTS)
            ((const char **)items)[i] = intern(json_string_value(item));
        else
            ((int64_t *)items)[i] = json_integer_value(item) > 0 ? json_integer_value(item) : 0;
    }
    memcpy(&FIELD_AT(char, record, field), &(record_list){items, count}, sizeof(record_list));
}

static void read_field(reading *self, const json_t *object, const field_spec *field, void *record) {
    const json_t *value = json_object_get(object, field->key);
    void *inner = NULL;
    switch (field->type) {
    case FIELD_NUMBER: FIELD_AT(double, record, field) = json_get_number(object, field->key); break;
    case FIELD_COUNT: FIELD_AT(int64_t, record, field) = json_get_count(object, field->key); break;
    case FIELD_FLAG: FIELD_AT(bool, record, field) = json_is_true(value); break;
    case FIELD_TEXT:
    case FIELD_NAME:
        FIELD_AT(const char *, record, field) = intern(json_string_value(value));
        break;
    case FIELD_PATH:
        FIELD_AT(const char *, record, field) = intern_own(json_join(value, "\n"));
        break;
    case FIELD_METHOD:
        FIELD_AT(erg_method, record, field) = method_named(json_get_string(object, field->key));
        break;
    case FIELD_WARNINGS: FIELD_AT(warning_list, record, field) = read_warnings(value); break;
    case FIELD_RECORD:
        if (json_is_object(value) && has_room(self, 1, field->nested->size)) {
            inner = arena_keep(xalloc(field->nested->size));
            read_record(self, value, field->nested, field->nested_shape, inner);
        }
        memcpy(&FIELD_AT(char, record, field), &inner, sizeof inner);
        break;
    default: read_list(self, value, field, record);
    }
}

static void read_record(reading *self, const json_t *object, const record_type *type,
                        unsigned shape, void *record) {
    record_clear(type, record);
    FOR_FIELDS (field, type)
        if (field_is_shown(field, shape))
            read_field(self, object, field, record);
    if (type->complete)
        type->complete(record);
}

static void read_row(reading *self, const json_t *object, table_id id, energy_result *result) {
    energy_row row;
    read_record(self, object, &row_type, result_row_shape(result, id), &row);
    field_spec tag = table_tag_field(id);
    if (tag.key)
        read_field(self, object, &tag, &row);
    if (id == TABLE_KERNELS && strcmp(result->grouping, "launch") == 0)
        row_tag_launch(&row);
    table_add(&result->tables[id], &row);
}

const json_t *saved_result_table(const json_t *root, table_id id) {
    const table_spec *table = &table_specs[id];
    return table->key ? json_object_get(saved_result_table(root, table->parent), table->key) : root;
}

static unsigned shape_of(const json_t *root) {
    if (json_object_get(root, "launches") || json_object_get(root, "batch_launches"))
        return IN_BENCHMARK;
    return (json_object_get(root, "nodes") ? IN_JOB : IN_RUN) |
           (json_object_get(root, "kernels") ? IN_PROFILE : 0) |
           (json_object_get(root, "runs") ? IN_MEAN : 0);
}

static void read_result(reading *self, const json_t *root, energy_result *result) {
    unsigned shape = shape_of(root);
    read_record(self, root, &result_type, shape, result);
    result->shape = shape;
    read_record(self, root, &metadata_type, shape, &result->metadata);
    result->metadata.command = secrets_redact(result->metadata.command);
    result->warnings = read_warnings(json_object_get(root, "warnings"));
    FOR_TABLES (id) {
        const json_t *rows = saved_result_table(root, id);
        if (table_specs[id].is_single && json_is_object(rows))
            read_row(self, rows, id, result);
        if (!table_specs[id].is_single && has_room(self, json_array_size(rows), sizeof(energy_row)))
            for (size_t i = 0; i < json_array_size(rows); i++)
                read_row(self, json_array_get(rows, i), id, result);
    }
}

/* Python's dictionaries have no schema. */
static bool is_result(const json_t *root) {
    return json_object_get(root, "joules") &&
           (json_object_get(root, "schema")
                ? json_get_count(root, "schema") == RESULT_SCHEMA_VERSION
                : json_object_get(root, "joules_error") && json_object_get(root, "method"));
}

static reading reading_of(size_t file_bytes) {
    return (reading){LIMIT_ROW_GROWTH * file_bytes + (LIMIT_JSON_FREE_MEBIBYTES << 20), false};
}

char *saved_result_read(const char *path, energy_result *result) {
    json_t *root;
    size_t bytes;
    *result = (energy_result){0};
    char *failure = json_file_read(path, &root, &bytes);
    reading self = reading_of(bytes);
    if (!failure && !is_result(root))
        failure = text_format("%s is not a result of `gpuerg run`, `profile`, `report` or `bench`, "
                              "or of the Python package",
                              path);
    if (!failure)
        read_result(&self, root, result);
    if (self.is_over)
        failure =
            text_format("%s is damaged: it has more rows than a result of its size holds", path);
    json_decref(root);
    return failure;
}

void saved_result_load(FILE *stream, energy_result *result) {
    json_t *root = json_loadf(stream, 0, NULL);
    if (root)
        read_result(&(reading){SIZE_MAX, false}, root, result);
    json_decref(root);
}

bool saved_result_is_likely(const char *path) {
    json_t *root;
    free(json_file_read(path, &root, &(size_t){0}));
    bool is_likely = is_result(root) && !json_object_get(root, "tune_version");
    json_decref(root);
    return is_likely;
}

bool saved_record(const json_t *object, size_t file_bytes, const record_type *type, unsigned shape,
                  void *record) {
    reading self = reading_of(file_bytes);
    read_record(&self, object, type, shape, record);
    return !self.is_over;
}
