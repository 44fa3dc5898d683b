#include "store/field.h"

#include "common/arena.h"

#include <math.h>
#include <string.h>

count_list dimensions_of(const uint32_t given[3]) {
    int64_t sizes[3];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        sizes[i] = given[i] ? given[i] : 1;
    return (count_list){arena_copy(sizes, sizeof sizes), COUNT_OF(sizes)};
}

void text_list_add(text_list *list, const char *text) {
    const char **items = arena_grow(list->items, list->count, sizeof *items);
    items[list->count++] = text;
    list->items = items;
}

const char *spell_texts(text_list texts, const char *separator) {
    text_buffer text;
    text_buffer_open(&text);
    for (size_t i = 0; i < texts.count; i++)
        fprintf(text.stream, "%s%s", i ? separator : "", texts.items[i]);
    return intern_own(text_buffer_close(&text));
}

size_t field_size(const field_spec *field) {
    switch (field->type) {
    case FIELD_NUMBER:
    case FIELD_COUNT: return sizeof(int64_t);
    case FIELD_FLAG: return sizeof(bool);
    case FIELD_METHOD: return sizeof(erg_method);
    case FIELD_TEXT:
    case FIELD_NAME:
    case FIELD_PATH:
    case FIELD_RECORD: return sizeof(void *);
    default: return sizeof(record_list);
    }
}

static void field_forget(const field_spec *field, void *record) {
    switch (field->type) {
    case FIELD_NUMBER: FIELD_AT(double, record, field) = NAN; break;
    case FIELD_COUNT: FIELD_AT(int64_t, record, field) = -1; break;
    case FIELD_TEXT:
    case FIELD_NAME:
    case FIELD_PATH: FIELD_AT(const char *, record, field) = ""; break;
    default: memset(&FIELD_AT(char, record, field), 0, field_size(field));
    }
}

void record_clear(const record_type *type, void *record) {
    memset(record, 0, type->size);
    FOR_FIELDS (field, type)
        field_forget(field, record);
}
