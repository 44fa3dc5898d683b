/* The calls to libc that take memory, a descriptor, a thread or a process. CMakeLists.txt reads
 * this file for the names to wrap. */
#include "faults/switch/switch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <locale.h>
#include <netdb.h>
#include <pthread.h>
#include <sched.h>
#include <search.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-diagnostic-reserved-*): the linker chooses these names. */

#define WRAP(name, family, failure, error)                                                         \
    uintptr_t __wrap_##name(FAULT_PARAMETERS) {                                                    \
        static const fault_point point = {#name, FAULT_##family};                                  \
        fault_function volatile real = (fault_function)(void (*)(void))(name);                     \
        if (!fault_strikes(&point, __builtin_return_address(0)))                                   \
            return real(FAULT_ARGUMENTS);                                                          \
        errno = (error);                                                                           \
        return (uintptr_t)(failure);                                                               \
    }

WRAP(aligned_alloc, MEMORY, NULL, ENOMEM)
WRAP(calloc, MEMORY, NULL, ENOMEM)
WRAP(fdopen, MEMORY, NULL, ENOMEM)
WRAP(fopencookie, MEMORY, NULL, ENOMEM)
WRAP(getaddrinfo, MEMORY, EAI_MEMORY, ENOMEM)
WRAP(getline, MEMORY, -1, ENOMEM)
WRAP(glob, MEMORY, GLOB_NOSPACE, ENOMEM)
WRAP(malloc, MEMORY, NULL, ENOMEM)
WRAP(mmap, MEMORY, MAP_FAILED, ENOMEM)
WRAP(newlocale, MEMORY, NULL, ENOMEM)
WRAP(open_memstream, MEMORY, NULL, ENOMEM)
WRAP(posix_memalign, MEMORY, ENOMEM, ENOMEM)
WRAP(realloc, MEMORY, NULL, ENOMEM)
WRAP(reallocarray, MEMORY, NULL, ENOMEM)
WRAP(realpath, MEMORY, NULL, ENOMEM)
WRAP(setenv, MEMORY, -1, ENOMEM)
WRAP(strdup, MEMORY, NULL, ENOMEM)
WRAP(strndup, MEMORY, NULL, ENOMEM)
WRAP(tsearch, MEMORY, NULL, ENOMEM)
WRAP(vasprintf, MEMORY, -1, ENOMEM)

WRAP(accept4, SYSTEM, -1, EMFILE)
WRAP(clone, SYSTEM, -1, EAGAIN)
WRAP(dup, SYSTEM, -1, EMFILE)
WRAP(fopen, SYSTEM, NULL, EMFILE)
WRAP(fork, SYSTEM, -1, EAGAIN)
WRAP(memfd_create, SYSTEM, -1, EMFILE)
WRAP(mkostemp, SYSTEM, -1, EMFILE)
WRAP(open, SYSTEM, -1, EMFILE) /* NOLINT(clang-analyzer-unix.API): it ignores the rest. */
WRAP(opendir, SYSTEM, NULL, EMFILE)
WRAP(pipe2, SYSTEM, -1, EMFILE)
WRAP(posix_spawn, SYSTEM, EAGAIN, EAGAIN)
WRAP(pthread_create, SYSTEM, EAGAIN, EAGAIN)
WRAP(signalfd, SYSTEM, -1, EMFILE)
WRAP(socket, SYSTEM, -1, EMFILE)
WRAP(socketpair, SYSTEM, -1, EMFILE)

/* By hand, since its arguments may be floating. */
__attribute__((format(printf, 2, 3))) int __wrap_asprintf(char **text, const char *format, ...) {
    static const fault_point point = {"asprintf", FAULT_MEMORY};
    if (fault_strikes(&point, __builtin_return_address(0)))
        return -1;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

/* The embedded helper programs are the product's own: run their wrapped copies instead. */
int __wrap_fexecve(int program, char *const *arguments, char *const *environment) {
    char path[PATH_MAX];
    stpcpy(stpcpy(path, FAULTS_HELPERS "/"), arguments[0]);
    return execve(path, arguments, environment);
}

/* NOLINTEND(clang-diagnostic-reserved-*) */
