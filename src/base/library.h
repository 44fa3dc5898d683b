/* Vendors' libraries, opened at run time. One list of symbols declares and loads each:
 *
 *     #define ERGI_FOO_SYMBOLS(X) X(REQUIRED, int, fooInit, (unsigned flags)) ...
 *     typedef struct { ERGI_FOO_SYMBOLS(ERGI_SYMBOL_MEMBER) } ergi_foo;
 *
 *     #define SYMBOL(...) ERGI_SYMBOL_ENTRY(ergi_foo, __VA_ARGS__)
 *     static const ergi_symbol symbols[] = {ERGI_FOO_SYMBOLS(SYMBOL)};
 */
#ifndef ERGI_BASE_LIBRARY_H
#define ERGI_BASE_LIBRARY_H

#include <gpuerg/core.h>

typedef enum { ERGI_SYMBOL_OPTIONAL, ERGI_SYMBOL_REQUIRED } ergi_symbol_need;

typedef struct {
    const char *name;
    size_t offset; /* of its function pointer in the table */
    ergi_symbol_need need;
} ergi_symbol;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator cannot take them. */
#define ERGI_SYMBOL_MEMBER(need, result, name, parameters) result(*name) parameters;
#define ERGI_SYMBOL_ENTRY(table, need, result, name, parameters)                                   \
    {#name, offsetof(table, name), ERGI_SYMBOL_##need},

/* Makes an enumerator of each entry in a list of constants, which a test can walk too. */
#define ERGI_CONSTANT(name, value) ERGI_##name = (value),

/* Fills `table` from the first of the NULL-terminated `names` that opens and has every required
 * symbol; a missing optional one is NULL. The library stays loaded, since drivers keep threads. */
erg_status ergi_library_load(const char *const *names, const ergi_symbol *symbols,
                             size_t symbol_count, void *table);

/* The same from a handle of dlopen(). False if a required symbol is missing. */
bool ergi_library_find(void *library, const ergi_symbol *symbols, size_t symbol_count, void *table);

#endif
