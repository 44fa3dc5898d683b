/* Direct calls to NVIDIA's libraries, for the baselines that must not go through gpuerg. */
#ifndef GPUERG_BENCH_DRIVER_H
#define GPUERG_BENCH_DRIVER_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static inline void *driver_symbol(const char *file, const char *name) {
    void *library = dlopen(file, RTLD_NOW);
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol) {
        fprintf(stderr, "%s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return symbol;
}

static inline void driver_check(int result, const char *name) {
    if (result != 0) {
        fprintf(stderr, "%s failed with error %d\n", name, result);
        exit(EXIT_FAILURE);
    }
}

/* `types` is the function's parameter list, in parentheses. */
#define DRIVER_CALL(file, name, types, ...)                                                        \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                               \
    driver_check(((int(*) types)driver_symbol(file, #name))(__VA_ARGS__), #name)

#endif
