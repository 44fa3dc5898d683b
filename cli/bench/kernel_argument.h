/* Kernel arguments as the command line describes them: f32[1M]=random, i32=1024, local[4096],
 * {f32=2,i32=0}. Nothing here touches a device. */
#ifndef CLI_BENCH_KERNEL_ARGUMENT_H
#define CLI_BENCH_KERNEL_ARGUMENT_H

#include <gpuerg/kernel.h>

typedef enum { CLI_SIGNED, CLI_UNSIGNED, CLI_FLOATING } cli_number_kind;
typedef enum { CLI_SCALAR, CLI_BUFFER, CLI_LOCAL } cli_argument_kind;
typedef enum { CLI_FILL_CONSTANT, CLI_FILL_RANDOM, CLI_FILL_FILE, CLI_FILL_STRUCT } cli_fill;

/* Local memory and a struct count in bytes, and have no type. */
typedef struct {
    const char *text;
    cli_argument_kind kind;
    erg_type type;
    cli_number_kind number_kind;
    size_t element_bytes;
    size_t count;
    cli_fill fill;
    char constant[sizeof(uint64_t)]; /* one element */
    double random_limit;             /* values are from 0 and below it; 0 for every bit pattern */
    int64_t seed;                    /* -1 unless it was given */
    const char *path;
} cli_kernel_argument;

/* A cli_parser. The argument keeps `text`. */
const char *cli_parse_kernel_argument(const char *text, cli_kernel_argument *argument);

/* The next `count` elements of a random buffer. Any `state` seeds it. */
void cli_random_elements(const cli_kernel_argument *argument, uint64_t *state, char *elements,
                         size_t count);

/* Its seed, or else its place among the arguments. */
uint64_t cli_argument_seed(const cli_kernel_argument *argument, size_t place);

/* All its bytes. Returns NULL, or the cause of a failure. The caller frees both. */
char *cli_argument_contents(const cli_kernel_argument *argument, size_t place, char **contents);

#endif
