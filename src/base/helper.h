/* Programs that the library carries and runs as processes of their own. They are embedded, so that
 * they need not be found from a static library or a wheel. The host program sees no child. */
#ifndef ERGI_BASE_HELPER_H
#define ERGI_BASE_HELPER_H

#include <gpuerg/core.h>

#include <sys/types.h>

/* Where a helper finds the one descriptor that it is given. */
enum { ERGI_HELPER_DESCRIPTOR = 3 };

/* Defines NAME_start and NAME_end, around the file's bytes. Compile it without LTO. */
#define ERGI_EMBED(name, file)                                                                     \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #name "_start, " #name "_end\n"                                              \
            ".hidden " #name "_start, " #name "_end\n" #name "_start:\n"                           \
            ".incbin \"" file "\"\n" #name "_end:\n"                                               \
            ".popsection");                                                                        \
    extern const char name##_start[], name##_end[]

/* The helper starts with every signal blocked, and is killed if the calling thread ends. */
erg_status ergi_helper_start(const char *name, const char *start, const char *end, int descriptor,
                             pid_t *helper);

/* Kills it if it still runs. Returns the signal that ended it, or 0. One that is stuck in a driver
 * is left behind after `patience_seconds`. */
int ergi_helper_end(pid_t helper, double patience_seconds);

/* Runs an installed program to its end, and without a shell. The arguments start with its path and
 * end with NULL, and `descriptors`, at most 8, become its 0, 1, 2 and so on. No terminal's signal
 * reaches it, and it is ended with its children if the calling thread ends. */
erg_status ergi_helper_run(const char *const *arguments, const int *descriptors, int count,
                           bool *has_succeeded);

#endif
