/* A program's `__constant__` variables. */
#include "base/symbol.h"
#include "runtime/objects.h"

#include <gpuerg_private.h>

#include <stdlib.h>

static const char *symbol_at(const erg_program *program, size_t index) {
    const ergi_compute_ops *ops = program->context->ops;
    return ops->program_constant_name ? ops->program_constant_name(program->handle, index) : NULL;
}

static void add_name(ergi_text *list, const char *symbol) {
    char name[ERGI_FULL_NAME_SIZE];
    ergi_text_add(list, "%s%s", list->length ? ", " : "",
                  ergi_full_name(symbol, name) ? name : symbol);
}

/* With no list, the driver may still know the name. */
static erg_status find_symbol(const erg_program *program, const char *name, const char **found) {
    char names[ERGI_FULL_NAME_SIZE];
    ergi_text list = ergi_text_start(names, sizeof names);
    ergi_name_match best = ERGI_MATCH_NONE;
    size_t matches = 0;
    const char *symbol;
    *found = name;
    for (size_t i = 0; (symbol = symbol_at(program, i)); i++) {
        add_name(&list, symbol);
        ergi_name_match match = ergi_match_name(symbol, name, "");
        if (match == ERGI_MATCH_NONE || match < best)
            continue;
        matches = match > best ? 1 : matches + 1;
        best = match;
        *found = symbol;
    }
    if (matches == 1 || list.length == 0)
        return ERG_OK;
    return ERGI_FAIL(matches ? ERG_ERROR_AMBIGUOUS : ERG_ERROR_NOT_FOUND,
                     "the program has %s __constant__ variable %s; it has: %s",
                     matches ? "more than one" : "no", name, names);
}

/* The variable as a buffer that needs no destroying. */
static erg_status locate(const erg_kernel *kernel, const char *symbol, erg_buffer *variable) {
    *variable = (erg_buffer){.context = kernel->context};
    return kernel->context->ops->program_constant(kernel->program->handle, symbol,
                                                  &variable->handle, &variable->bytes);
}

erg_status erg_kernel_set_constant(erg_kernel *kernel, const char *name, const void *data,
                                   size_t bytes) {
    ERGI_REQUIRE_HANDLE(kernel);
    ERGI_REQUIRE(name);
    if (!kernel->context->ops->program_constant)
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED,
                         "only CUDA has variables to fill: elsewhere, "
                         "constant memory is an argument, given as a buffer");
    const char *symbol;
    erg_buffer variable;
    ERGI_TRY(find_symbol(kernel->program, name, &symbol));
    ERGI_TRY(locate(kernel, symbol, &variable));
    if (bytes > variable.bytes)
        return ERGI_INVALID("%s holds %zu bytes, not %zu", name, variable.bytes, bytes);
    ERGI_TRY(erg_buffer_write(NULL, &variable, 0, data, bytes));
    return ERGI_PUSH(&kernel->set_constants, variable.handle) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

static erg_status is_left_at_zero(const erg_kernel *kernel, erg_buffer *variable, bool *is_zero) {
    *is_zero = false;
    for (size_t i = 0; i < kernel->set_constants.count; i++)
        if (kernel->set_constants.items[i] == variable->handle)
            return ERG_OK;
    char *contents = calloc(variable->bytes + 1, 1);
    if (!contents)
        return ERGI_OUT_OF_MEMORY();
    erg_status status = erg_buffer_read(NULL, variable, 0, contents, variable->bytes);
    /* Each byte equals the next, and the one after the last is 0. */
    *is_zero = memcmp(contents, contents + 1, variable->bytes) == 0;
    free(contents);
    return status;
}

erg_status erg_kernel_zero_constants(erg_kernel *kernel, char names[ERG_NAME_SIZE]) {
    ERGI_REQUIRE(names);
    ergi_text list = ergi_text_start(names, ERG_NAME_SIZE);
    ERGI_REQUIRE_HANDLE(kernel);
    const char *symbol;
    for (size_t i = 0; (symbol = symbol_at(kernel->program, i)); i++) {
        erg_buffer variable;
        bool is_zero;
        erg_status status = locate(kernel, symbol, &variable);
        /* The driver drops some that nothing uses. */
        if (status == ERG_ERROR_NOT_FOUND)
            continue;
        ERGI_TRY(status);
        ERGI_TRY(is_left_at_zero(kernel, &variable, &is_zero));
        if (is_zero)
            add_name(&list, symbol);
    }
    return ERG_OK;
}
