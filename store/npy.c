/* A file is a magic, a version, the length of a header, that header as a Python dict, and the data.
 */
#include "store/npy.h"

#include "common/file.h"
#include "common/text.h"

#include <gpuerg_private.h>

#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum { MOST_DIMENSIONS = 64, MOST_HEADER_BYTES = 1 << 16, MEBIBYTE = 1 << 20 };

typedef struct {
    char type[16]; /* such as "<f4" */
    bool is_by_columns;
    size_t shape[MOST_DIMENSIONS];
    size_t dimensions;
    double count;
} header;

/* So that the limit names no size but what was asked for. */
static char *read_up_to(const char *path, size_t wanted, char **data, size_t *bytes) {
    size_t mebibytes = wanted / MEBIBYTE + 256;
    return file_read(path, mebibytes < INT32_MAX ? (int)mebibytes : INT32_MAX, data, bytes);
}

static const char *value_of(const char *dictionary, const char *key) {
    const char *found = strstr(dictionary, key);
    found = found ? strchr(found, ':') : NULL;
    return found ? found + 1 + strspn(found + 1, " ") : "";
}

static bool parse_header(const char *dictionary, header *h) {
    const char *order = value_of(dictionary, "fortran_order"),
               *shape = value_of(dictionary, "shape");
    *h = (header){.is_by_columns = *order == 'T', .count = 1};
    if (sscanf(value_of(dictionary, "descr"), "%*1['\"]%15[^'\"]", h->type) != 1 ||
        (*order != 'T' && *order != 'F') || *shape++ != '(')
        return false;
    for (char *end; *(shape += strspn(shape, " ,L")) != ')'; shape = end) {
        if (*shape < '0' || *shape > '9' || h->dimensions == MOST_DIMENSIONS)
            return false;
        h->shape[h->dimensions] = strtoull(shape, &end, 10);
        h->count *= (double)h->shape[h->dimensions++];
    }
    return true;
}

/* NumPy has no bfloat16: ml_dtypes saves it as two bytes, and others view it as uint16. */
static bool is_of_type(const header *h, erg_type type) {
    static const char *const codes[] = {
        [ERG_TYPE_I8] = "i1",      [ERG_TYPE_I16] = "i2",   [ERG_TYPE_I32] = "i4",
        [ERG_TYPE_I64] = "i8",     [ERG_TYPE_U8] = "u1 b1", [ERG_TYPE_U16] = "u2",
        [ERG_TYPE_U32] = "u4",     [ERG_TYPE_U64] = "u8",   [ERG_TYPE_F16] = "f2",
        [ERG_TYPE_BF16] = "V2 u2", [ERG_TYPE_F32] = "f4",   [ERG_TYPE_F64] = "f8"};
    return strlen(h->type) == 3 && strchr("<>|=", h->type[0]) && !strchr(h->type, ' ') &&
           strstr(codes[type], h->type + 1);
}

/* Where the element that is at that place row by row lies column by column. */
static size_t place_by_columns(const header *h, size_t place) {
    size_t stored = 0;
    for (size_t i = h->dimensions; i-- > 0; place /= h->shape[i])
        stored = stored * h->shape[i] + place % h->shape[i];
    return stored;
}

static void arrange(const header *h, const char *data, size_t step, size_t count, char *elements) {
    bool is_swapped = h->type[0] == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '<' : '>');
    if (!is_swapped && !h->is_by_columns) {
        memcpy(elements, data, count * step);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const char *from = data + step * (h->is_by_columns ? place_by_columns(h, i) : i);
        for (size_t j = 0; j < step; j++)
            elements[i * step + j] = from[is_swapped ? step - 1 - j : j];
    }
}

/* Returns where the data start, or 0. */
static size_t read_header(const char *file, size_t bytes, header *h) {
    const size_t version = strlen(MAGIC), length_at = version + 2;
    if (bytes < length_at + 4 || memcmp(file, MAGIC, version) != 0 || file[version] < 1 ||
        file[version] > 3)
        return 0;
    size_t start = length_at + (file[version] == 1 ? 2 : 4), length = 0;
    for (size_t i = start; i-- > length_at;)
        length = length << 8 | (unsigned char)file[i];
    if (length > bytes - start || length > MOST_HEADER_BYTES)
        return 0;
    char *dictionary = text_format("%.*s", (int)length, file + start);
    bool is_parsed = parse_header(dictionary, h);
    free(dictionary);
    return is_parsed ? start + length : 0;
}

char *npy_read(const char *path, erg_type type, size_t element_bytes, size_t count,
               char *elements) {
    char *file;
    size_t bytes, wanted = count * element_bytes;
    char *failure = read_up_to(path, wanted, &file, &bytes);
    if (failure)
        return failure;
    header h;
    size_t start = read_header(file, bytes, &h);
    if (!start)
        failure = text_format("%s is not a .npy file of numbers, or is cut short", path);
    else if (!is_of_type(&h, type))
        failure = text_format("%s holds the type '%s', not %s", path, h.type, erg_type_name(type));
    else if (h.count != (double)count)
        failure = text_format("%s holds %.0f elements, not %zu", path, h.count, count);
    else if (bytes - start < wanted)
        failure = text_format("%s is cut short: it has %zu of its %zu bytes of data", path,
                              bytes - start, wanted);
    else
        arrange(&h, file + start, element_bytes, count, elements);
    free(file);
    return failure;
}

char *raw_array_read(const char *path, size_t element_bytes, size_t count, char *elements) {
    char *file;
    size_t bytes, wanted = count * element_bytes;
    char *failure = read_up_to(path, wanted, &file, &bytes);
    if (failure)
        return failure;
    if (bytes == wanted)
        memcpy(elements, file, bytes);
    else
        failure = text_format("%s has %zu bytes, not %zu", path, bytes, wanted);
    free(file);
    return failure;
}
