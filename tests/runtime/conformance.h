/* One suite for every device and framework; conformance.c says how to run it. */
#ifndef TESTS_RUNTIME_CONFORMANCE_H
#define TESTS_RUNTIME_CONFORMANCE_H

#include "runtime/timing.h"
#include "support/test.h"

#include <limits.h>
#include <stdio.h>

/* What the cases run on. */
typedef struct {
    erg_device *device;
    erg_device_kind kind;
    erg_framework framework;
    bool runs_kernels;      /* false on a fake driver */
    const char *spirv_path; /* kernels.cl, for Level Zero */
    char folder[64];        /* temporary */
    /* From open_target(): */
    erg_context *context;
    erg_queue *queue;
    erg_program *program; /* NULL where nothing can compile the kernels */
    bool has_compiler;
} conformance_target;

extern conformance_target target;
extern const char kernels_cl[], kernels_cu[], signatures_ptx[];

erg_status open_target(void);
void close_target(void);

/* Each runs a group, and returns the number of its failures. */
int run_memory_cases(void);
int run_kernel_cases(void);
int run_event_cases(void);
int run_cache_cases(void);
int run_result_cases(void);
int run_cuda_cases(void);
int run_opencl_cases(void);

#define RUN_CASES(name, cases) cmocka_run_group_tests_name(name, cases, NULL, NULL)

enum { ITEMS = 256 };
extern const erg_range all_items, one_item;

/* ITEMS ints: 0, 1, 2 and so on. */
erg_buffer *counting_buffer(erg_context *context);
void assert_counts_from(erg_buffer *buffer, int first);

/* These skip the case where the suite's kernels could not be compiled. */
erg_kernel *suite_kernel(const char *name);
erg_kernel *spin_kernel(uint32_t rounds);

/* A program's `add`, set to add `amount` to the buffer in place. */
erg_kernel *adding_kernel(erg_program *program, erg_buffer *buffer, int amount);

/* Launches the program's `add`, checks the sums where kernels run, and destroys the program. */
void check_adds(erg_program *program, int expected);

/* Source text in the target's language. Skips the case without a compiler. */
erg_program_source text_source(const char *cuda, const char *opencl);

/* A path in the temporary folder, valid until the next call. */
const char *write_file(const char *name, const char *text);

#endif
