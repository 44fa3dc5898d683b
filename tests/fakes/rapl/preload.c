/* For LD_PRELOAD: each file named energy_uj counts FAKE_RAPL_WATTS, up to the moment at which it is
 * opened. A thread that kept such a file up to date would fall behind on a busy machine. */
#include <linux/fcntl.h> /* libc's would declare open(), or define it inline */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int open_counter(double watts) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int file = memfd_create("energy_uj", MFD_CLOEXEC);
    dprintf(file, "%.0f\n", watts * (1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec));
    lseek(file, 0, SEEK_SET);
    return file;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    unsigned mode = flags & (O_CREAT | __O_TMPFILE) ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    int file = (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    const char *watts = getenv("FAKE_RAPL_WATTS");
    if (file < 0 || !watts || strcmp(basename(path), "energy_uj") != 0)
        return file;
    close(file);
    return open_counter(strtod(watts, NULL));
}
