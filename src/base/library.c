#include "base/library.h"

#include "base/error.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>

/* AT_BASE cannot tell: it is also 0 in a program that was started as `ld.so PROGRAM`. */
static bool is_wholly_static(void) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the vector holds addresses as integers. */
    const ElfW(Phdr) *headers = (const ElfW(Phdr) *)getauxval(AT_PHDR);
    for (size_t i = 0; headers && i < getauxval(AT_PHNUM); i++)
        if (headers[i].p_type == PT_INTERP)
            return false;
    return headers != NULL;
}

static erg_status bind_symbols(void *library, const char *name, const ergi_symbol *symbols,
                               size_t symbol_count, void *table) {
    for (size_t i = 0; i < symbol_count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address && symbols[i].need == ERGI_SYMBOL_REQUIRED)
            return ERGI_FAIL(ERG_ERROR_NO_LIBRARY, "%s lacks %s: it is too old", name,
                             symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &address, sizeof address);
    }
    return ERG_OK;
}

bool ergi_library_find(void *library, const ergi_symbol *symbols, size_t symbol_count,
                       void *table) {
    return bind_symbols(library, "a library", symbols, symbol_count, table) == ERG_OK;
}

erg_status ergi_library_load(const char *const *names, const ergi_symbol *symbols,
                             size_t symbol_count, void *table) {
    /* There a library gets a second, half-initialised libc, on which real drivers crash. */
    if (is_wholly_static())
        return ERGI_FAIL(ERG_ERROR_NO_LIBRARY,
                         "a program linked with -static cannot load %s: link only libgpuerg.a "
                         "statically",
                         names[0]);
    for (const char *const *name = names; *name; name++) {
        void *library = dlopen(*name, RTLD_NOW | RTLD_LOCAL);
        if (library && bind_symbols(library, *name, symbols, symbol_count, table) == ERG_OK)
            return ERG_OK;
        /* One that opened says more about the failure than the first that did not. */
        if (library)
            dlclose(library);
        else if (name == names)
            ergi_set_error("%s", dlerror());
    }
    return ERG_ERROR_NO_LIBRARY;
}
