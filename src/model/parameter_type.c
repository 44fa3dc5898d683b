#include "model/parameter_type.h"

#include "base/array.h"
#include "base/text.h"

#include <gpuerg_private.h>

static const struct {
    const char *name;
    size_t bytes;
    const char *spellings; /* each between bars */
} types[] = {[ERG_TYPE_I8] = {"i8", 1, "|char|signed char|"},
             [ERG_TYPE_I16] = {"i16", 2, "|short|"},
             [ERG_TYPE_I32] = {"i32", 4, "|int|"},
             [ERG_TYPE_I64] = {"i64", 8, "|long|long long|longlong|"},
             [ERG_TYPE_U8] = {"u8", 1, "|uchar|unsigned char|bool|"},
             [ERG_TYPE_U16] = {"u16", 2, "|ushort|unsigned short|"},
             [ERG_TYPE_U32] = {"u32", 4, "|uint|unsigned int|unsigned|"},
             [ERG_TYPE_U64] = {"u64", 8, "|ulong|unsigned long|unsigned long long|ulonglong|"},
             [ERG_TYPE_F16] = {"f16", 2, "|half|__half|__nv_half|"},
             [ERG_TYPE_BF16] = {"bf16", 2, "|__nv_bfloat16|"},
             [ERG_TYPE_F32] = {"f32", 4, "|float|"},
             [ERG_TYPE_F64] = {"f64", 8, "|double|"}};

const char *erg_type_name(erg_type type) {
    return (size_t)type < ERGI_COUNT_OF(types) ? types[type].name : NULL;
}

static erg_type element_spelt(const char *name, size_t length) {
    char word[ERG_NAME_SIZE + 2];
    snprintf(word, sizeof word, "|%.*s|", (int)length, name);
    for (size_t i = ERG_TYPE_I8; i < ERGI_COUNT_OF(types); i++)
        if (strstr(types[i].spellings, word))
            return (erg_type)i;
    return ERG_TYPE_UNKNOWN;
}

static bool cut_suffix(const char *name, size_t *length, const char *suffix) {
    size_t cut = strlen(suffix);
    bool has_it = *length > cut && memcmp(name + *length - cut, suffix, cut) == 0;
    *length -= has_it ? cut : 0;
    return has_it;
}

ergi_parameter_type ergi_parameter_type_named(const char *name, size_t length) {
    ergi_parameter_type type = {0};
    snprintf(type.name, sizeof type.name, "%.*s", (int)length, name);
    length = strlen(type.name);
    type.is_pointer = cut_suffix(name, &length, "*");
    while (cut_suffix(name, &length, " const") || cut_suffix(name, &length, " volatile") ||
           cut_suffix(name, &length, "_16a") || cut_suffix(name, &length, "_32a"))
        continue;
    type.element = element_spelt(name, length);
    static const char *const widths[] = {"1", "2", "3", "4", "8", "16"};
    for (size_t i = 0; i < ERGI_COUNT_OF(widths) && !type.element; i++) {
        size_t stem = length;
        if (cut_suffix(name, &stem, widths[i]))
            type.element = element_spelt(name, stem);
        type.is_vector = type.element;
    }
    return type;
}

void ergi_parameter_type_resolve(ergi_parameter_type *type, erg_type element, size_t bytes) {
    type->element = erg_type_name(element) ? element : ERG_TYPE_UNKNOWN;
    type->is_vector = type->element && bytes > types[element].bytes;
    type->bytes = type->is_pointer ? 0 : bytes;
}

static bool is_real(erg_type type) {
    return type >= ERG_TYPE_F16;
}

bool ergi_parameter_type_takes(const ergi_parameter_type *type, erg_type given, bool is_buffer) {
    if (!given)
        return true;
    /* A number may stand for a null pointer, and a buffer for a struct that holds one pointer. */
    if (is_buffer != type->is_pointer)
        return is_buffer ? !type->element : !is_real(given);
    /* Only the size tells whether a scalar fills a struct, or an integer packs a vector's bits. */
    if (!type->element || (type->is_vector && !is_buffer && !is_real(given) &&
                           types[given].bytes > types[type->element].bytes))
        return true;
    /* Where a language lacks a real of 16 bits, its bits travel as these. */
    if (type->element == ERG_TYPE_U16)
        return types[given].bytes == types[ERG_TYPE_U16].bytes;
    return is_real(given) || is_real(type->element)
               ? given == type->element
               : types[given].bytes == types[type->element].bytes;
}
