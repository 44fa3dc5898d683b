#include "runtime/kernel_name.h"

#include "base/text.h"

static const char *symbol_at(const erg_program *program, size_t index) {
    return program->context->ops->program_kernel_name(program->handle, index);
}

static erg_status refuse(const erg_program *program, const char *name, size_t matches) {
    char list[4096];
    ergi_text text = ergi_text_start(list, sizeof list);
    const char *symbol;
    for (size_t i = 0; (symbol = symbol_at(program, i)); i++) {
        ergi_text_add(&text, "%s", i ? ", " : "");
        char full[ERGI_FULL_NAME_SIZE];
        if (ergi_full_name(symbol, full))
            ergi_text_add(&text, "%s (%s)", full, symbol);
        else
            ergi_text_add(&text, "%s", symbol);
    }
    if (!name)
        return ERGI_FAIL(ERG_ERROR_AMBIGUOUS, "name one of the program's kernels: %s", list);
    if (matches)
        return ERGI_FAIL(ERG_ERROR_AMBIGUOUS,
                         "%zu kernels are called %s; give a full or a mangled name: %s", matches,
                         name, list);
    return ERGI_FAIL(ERG_ERROR_NOT_FOUND, "the program has no kernel %s; it has: %s", name, list);
}

erg_status ergi_find_symbol(const erg_program *program, const char *name, const char **symbol) {
    *symbol = name;
    /* With no list, the driver may still know the name. */
    if (!symbol_at(program, 0))
        return name ? ERG_OK
                    : ERGI_FAIL(ERG_ERROR_NOT_FOUND,
                                "the program lists no kernel; a template makes one only if an "
                                "instance is named, as in gemm<float, 128>");
    const ergi_compute_ops *ops = program->context->ops;
    const char *notes = ops->program_notes ? ops->program_notes(program->handle) : "";
    ergi_name_match best = ERGI_MATCH_UNQUALIFIED;
    size_t matches = 0;
    const char *candidate;
    for (size_t i = 0; best != ERGI_MATCH_SYMBOL && (candidate = symbol_at(program, i)); i++) {
        ergi_name_match match = name ? ergi_match_name(candidate, name, notes) : ERGI_MATCH_NAME;
        if (match < best)
            continue;
        matches = match == best ? matches + 1 : 1;
        best = match;
        *symbol = candidate;
    }
    return matches == 1 ? ERG_OK : refuse(program, name, matches);
}
