#include "compute/level_zero/spirv.h"

#include "base/error.h"

#include <string.h>

/* From the SPIR-V specification. */
enum {
    MAGIC = 0x07230203,
    HEADER_WORDS = 5,
    OP_ENTRY_POINT = 15,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_POINTER = 32,
    OP_FUNCTION = 54,
    OP_FUNCTION_PARAMETER = 55,
    OP_FUNCTION_END = 56,
    STORAGE_UNIFORM_CONSTANT = 0,
    STORAGE_WORKGROUP = 4,
    STORAGE_CROSS_WORKGROUP = 5,
    STORAGE_FUNCTION = 7,
};

typedef struct {
    const uint32_t *first;
    const uint32_t *end;
} instructions;

static uint32_t length_of(const uint32_t *instruction) {
    return *instruction >> 16;
}

static bool is(const uint32_t *instruction, uint32_t opcode, uint32_t least_words) {
    return (*instruction & 0xffff) == opcode && length_of(instruction) >= least_words;
}

erg_status ergi_spirv_check(const uint32_t *words, size_t bytes) {
    size_t count = bytes / sizeof *words;
    if (count < HEADER_WORDS || words[0] != MAGIC)
        return ERGI_FAIL(ERG_ERROR_COMPILE, "not SPIR-V: it lacks the header");
    size_t at = HEADER_WORDS;
    while (at < count && length_of(words + at) > 0)
        at += length_of(words + at);
    if (at != count || bytes % sizeof *words)
        return ERGI_FAIL(ERG_ERROR_COMPILE, "the SPIR-V is damaged or cut short");
    return ERG_OK;
}

/* The instruction that has `id` as its word number `place`, and at least `least_words`. */
static const uint32_t *find(instructions module, uint32_t opcode, uint32_t least_words,
                            uint32_t place, uint32_t id) {
    for (const uint32_t *at = module.first; at < module.end; at += length_of(at))
        if (is(at, opcode, least_words) && at[place] == id)
            return at;
    return NULL;
}

static const uint32_t *find_kernel(instructions module, const char *name) {
    size_t bytes = strlen(name) + 1;
    for (const uint32_t *at = module.first; at < module.end; at += length_of(at))
        if (is(at, OP_ENTRY_POINT, 4) && bytes <= (length_of(at) - 3) * sizeof *at &&
            memcmp(at + 3, name, bytes) == 0)
            return find(module, OP_FUNCTION, 5, 2, at[2]);
    return NULL;
}

static size_t number_bytes(instructions module, uint32_t type) {
    const uint32_t *number = find(module, OP_TYPE_INT, 3, 1, type);
    if (!number)
        number = find(module, OP_TYPE_FLOAT, 3, 1, type);
    return number ? number[2] / 8 : 0;
}

static ergi_spirv_parameter describe(instructions module, uint32_t type) {
    const uint32_t *pointer = find(module, OP_TYPE_POINTER, 4, 1, type);
    if (pointer) {
        switch (pointer[2]) {
        case STORAGE_UNIFORM_CONSTANT:
        case STORAGE_CROSS_WORKGROUP: return (ergi_spirv_parameter){true, ERGI_ARGUMENT_BUFFER, 0};
        case STORAGE_WORKGROUP: return (ergi_spirv_parameter){true, ERGI_ARGUMENT_LOCAL, 0};
        case STORAGE_FUNCTION: return (ergi_spirv_parameter){true, ERGI_ARGUMENT_SCALAR, 0};
        default: return (ergi_spirv_parameter){.known = false};
        }
    }
    const uint32_t *vector = find(module, OP_TYPE_VECTOR, 4, 1, type);
    /* A vector of three takes the room of four. */
    size_t bytes = vector ? number_bytes(module, vector[2]) * (vector[3] == 3 ? 4 : vector[3])
                          : number_bytes(module, type);
    return (ergi_spirv_parameter){bytes > 0, ERGI_ARGUMENT_SCALAR, bytes};
}

bool ergi_spirv_parameters(const uint32_t *words, size_t word_count, const char *kernel,
                           ergi_spirv_parameter *parameters, size_t count) {
    instructions module = {words + HEADER_WORDS, words + word_count};
    const uint32_t *function = find_kernel(module, kernel);
    if (!function)
        return false;
    size_t found = 0;
    for (const uint32_t *at = function; at < module.end && !is(at, OP_FUNCTION_END, 1);
         at += length_of(at)) {
        if (!is(at, OP_FUNCTION_PARAMETER, 3))
            continue;
        if (found == count)
            return false;
        parameters[found++] = describe(module, at[1]);
    }
    return found == count;
}
