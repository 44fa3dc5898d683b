/* The fuzz targets. Each takes any bytes, and aborts if a parser breaks one of its promises. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stddef.h>

/* A NUL follows the `size` bytes of `data`, which is aligned as by malloc() and may be changed. */
typedef void fuzz_target(char *data, size_t size);

/* X(name) stands for fuzz_NAME() in NAME.c, with seeds/NAME/ and maybe dictionaries/NAME.dict. */
/* clang-format off */
#define FUZZ_TARGETS(X) \
    X(binaries) \
    X(carbon_csv) \
    X(channel_records) \
    X(compiler_text) \
    X(constraints) \
    X(cubin) \
    X(gpu_metrics) \
    X(ids) \
    X(options) \
    X(recording) \
    X(results) \
    X(spirv) \
    X(stored_files) \
    X(tuning_files) \
    /* end */
/* clang-format on */

#define FUZZ_DECLARE(name) fuzz_target fuzz_##name;
FUZZ_TARGETS(FUZZ_DECLARE)

_Noreturn void fuzz_fail(const char *file, int line, const char *promise);
#define EXPECT(promise) ((promise) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #promise))

/* A copy with nothing after it, so that the sanitizer sees a read of even one byte more. */
void *fuzz_exact_copy(const void *data, size_t size);

/* Cuts the next line off *text. "" once there is none, and *text is NULL from then on. */
char *fuzz_next_line(char **text);

/* The place of `word` among `count` words. Any other word stands for one of them, so that no
 * mutation is wasted. */
size_t fuzz_choose(const char *word, const char *const *words, size_t count);

/* Equal, or both NaN. */
bool fuzz_is_same(double a, double b);

#endif
