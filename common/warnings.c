#include "common/warnings.h"

#include "common/arena.h"
#include "common/limits.h"

#include <string.h>

/* A list has room up to the next power of two. A copy of it may have taken the next place. */
static void append(warning_list *list, warning_entry entry) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].code == entry.code && list->items[i].message == entry.message)
            return;
    if ((list->count & (list->count - 1)) == 0 || list->items[list->count].code) {
        size_t room = 1;
        while (room <= list->count)
            room *= 2;
        warning_entry *items = arena_keep(xalloc(room * sizeof *items));
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = entry;
}

void warnings_add(warning_list *list, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append(list, (warning_entry){intern(code), intern_own(text_vformat(format, arguments))});
    va_end(arguments);
}

void warnings_add_all(warning_list *list, warning_list more) {
    for (size_t i = 0; i < more.count; i++)
        append(list, more.items[i]);
}

void warnings_add_new(warning_list *list, warning_list more) {
    for (size_t i = 0; i < more.count && list->count < LIMIT_WARNINGS; i++)
        if (!warnings_find(*list, more.items[i].code))
            append(list, more.items[i]);
}

warning_text warning_message(erg_warning warning, const erg_energy *energy, const char *subject) {
    warning_text message;
    size_t length = subject ? (size_t)sprintf(message.text, "%.6000s: ", subject) : 0;
    erg_warning_describe(warning, energy, message.text + length, sizeof message.text - length);
    return message;
}

void warnings_add_energy(warning_list *list, const erg_energy *energy, uint32_t mask,
                         const char *subject) {
    for (uint32_t warning = 1; warning; warning <<= 1) {
        const char *code = energy->warnings & mask & warning ? erg_warning_name(warning) : NULL;
        if (code)
            warnings_add(list, code, "%s", warning_message(warning, energy, subject).text);
    }
}

const warning_entry *warnings_find(warning_list list, const char *code) {
    return warnings_find_any(list, (const char *[]){code, NULL});
}

const warning_entry *warnings_find_any(warning_list list, const char *const *codes) {
    for (size_t i = 0; i < list.count; i++)
        for (const char *const *code = codes; *code; code++)
            if (strcmp(list.items[i].code, *code) == 0)
                return &list.items[i];
    return NULL;
}

warning_list warnings_without(warning_list list, const char *start_of_code) {
    warning_list kept = {0};
    for (size_t i = 0; i < list.count; i++)
        if (strncmp(list.items[i].code, start_of_code, strlen(start_of_code)) != 0)
            append(&kept, list.items[i]);
    return kept;
}
