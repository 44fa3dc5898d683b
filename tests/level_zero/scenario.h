/* Level Zero starts once in a process, so each test runs in a child of its own, on its own GPUs. */
#ifndef TESTS_LEVEL_ZERO_SCENARIO_H
#define TESTS_LEVEL_ZERO_SCENARIO_H

#include "support/test.h"

typedef enum {
    REAL_LOADER,   /* the installed one, with its validation layer, over two fake drivers */
    RECENT_LOADER, /* a fake that has zesInit() */
    STUB_LOADER,
} loader_kind;

typedef struct {
    void (*test)(void);
    loader_kind loader;
    const char *gpus; /* as in FAKE_GPUS */
} scenario;

void run_scenario(void **state);

#define SCENARIO(test, loader, gpus)                                                               \
    {                                                                                              \
#test " (" #loader ", " gpus ")", run_scenario, NULL, NULL, &(scenario) {                  \
            test, loader, gpus                                                                     \
        }                                                                                          \
    }

/* A path under the build's folder of fakes, valid until the next call. */
const char *fake_path(const char *relative);

/* Has OpenCL show the same GPUs, or skips. */
void use_fake_opencl(void);

/* Ends the child, and skips its test. */
__attribute__((noreturn)) void skip_scenario(const char *reason);

#endif
