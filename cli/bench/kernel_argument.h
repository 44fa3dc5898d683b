/* Kernel arguments as the command line describes them: f32[1M]=random, i32=1024, local[4096].
 * Pure: nothing here touches a device. */
#ifndef CLI_BENCH_KERNEL_ARGUMENT_H
#define CLI_BENCH_KERNEL_ARGUMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { CLI_SIGNED, CLI_UNSIGNED, CLI_FLOATING } cli_number_kind;
typedef enum { CLI_SCALAR, CLI_BUFFER, CLI_LOCAL } cli_argument_kind;

typedef struct {
    const char *text;
    cli_argument_kind kind;
    cli_number_kind number_kind;
    size_t element_bytes; /* 1 for local memory */
    size_t count;
    bool is_random;
    double random_limit;             /* values are from 0 and below it; 0 for every bit pattern */
    char constant[sizeof(uint64_t)]; /* one element */
} cli_kernel_argument;

/* A cli_parser. The argument keeps `text`. */
const char *cli_parse_kernel_argument(const char *text, cli_kernel_argument *argument);

/* The next `count` elements of a random buffer. Any `state` seeds it. */
void cli_random_elements(const cli_kernel_argument *argument, uint64_t *state, char *elements,
                         size_t count);

#endif
