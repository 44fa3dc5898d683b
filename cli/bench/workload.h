/* A kernel that is ready to launch, set up as the command line describes it. Those that return an
 * int return an exit status, and have printed the cause of a failure. */
#ifndef CLI_BENCH_WORKLOAD_H
#define CLI_BENCH_WORKLOAD_H

#include "bench/kernel_argument.h"
#include "core/source.h"

#include <gpuerg/kernel.h>

typedef struct {
    cli_kernel_argument *items;
    size_t count;
} cli_kernel_arguments;

/* A `__constant__` variable. */
typedef struct {
    const char *name;
    cli_kernel_argument value;
} cli_constant;

typedef struct {
    cli_constant *items;
    size_t count;
} cli_constants;

/* Starts as {0}: what is 0 or NULL was not given. */
typedef struct {
    const char *device;
    erg_framework framework;
    const char *builtin;
    double scale;
    const char *file;
    const char *kernel;
    cli_compiler_options compiler;
    cli_kernel_arguments arguments;
    cli_constants constants;
    erg_range range;
    double flops;
    double bytes;
    double work;
    const char *unit;
    const char *label;
} cli_workload_request;

const char *cli_parse_arg(const char *text, void *target);        /* cli_kernel_arguments */
const char *cli_parse_dimensions(const char *text, void *target); /* uint32_t[3] */
const char *cli_parse_framework(const char *text, void *target);  /* erg_framework */

/* The row of --constant in a table of options. */
cli_option cli_constant_option(cli_constants *constants);

/* Seeds that are not those of the arguments. */
enum { CLI_FIRST_CONSTANT_PLACE = 1024 };

/* Finds options that are missing or that contradict each other. */
int cli_workload_request_check(const cli_workload_request *request);

/* If `chosen` has no framework for the request's kernel, names the devices that have one. */
void cli_suggest_devices(const cli_workload_request *request, erg_device *chosen);

typedef struct {
    erg_device *device;
    erg_context *context;
    erg_kernel *kernel;
    erg_range range;
    double flops; /* of one launch; NaN if unknown */
    double bytes;
    char zero_constants[ERG_NAME_SIZE];
} cli_workload;

/* Destroy the workload after a failure too. */
int cli_workload_create(const cli_workload_request *request, cli_workload *workload);
void cli_workload_destroy(cli_workload *workload);

#endif
