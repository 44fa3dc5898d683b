/* How much longer `gpuerg devices` takes than a bare program that only initialises the same
 * drivers. The target is at most 20 ms.
 *
 *     devices_startup [RUNS]
 */
#include <gpuerg/core.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_RUNS = 7, MAX_RUNS = 99, MAX_PLATFORMS = 16 };

static const double TARGET_SECONDS = 0.020;

static void *symbol(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_NOW);
    return handle ? dlsym(handle, name) : NULL;
}

/* NVML attaches to a GPU only when its handle is asked for. */
static void start_nvml(void) {
    int (*init)(void) = symbol("libnvidia-ml.so.1", "nvmlInit_v2");
    int (*get)(unsigned, void **) = symbol("libnvidia-ml.so.1", "nvmlDeviceGetHandleByIndex_v2");
    void *device;
    if (init && get && init() == 0)
        for (unsigned index = 0; get(index, &device) == 0;)
            index++;
}

static void start_with_flags(const char *library, const char *name) {
    int (*init)(unsigned) = symbol(library, name);
    if (init)
        init(0);
}

/* Likewise, a platform starts when its devices are asked for. */
static void start_opencl(void) {
    int (*list)(unsigned, void **, unsigned *) = symbol("libOpenCL.so.1", "clGetPlatformIDs");
    int (*get)(void *, uint64_t, unsigned, void **, unsigned *) =
        symbol("libOpenCL.so.1", "clGetDeviceIDs");
    void *platforms[MAX_PLATFORMS];
    unsigned count;
    if (!list || !get || list(MAX_PLATFORMS, platforms, &count) != 0)
        return;
    for (unsigned i = 0, devices; i < count && i < MAX_PLATFORMS; i++)
        get(platforms[i], UINT32_MAX, 0, NULL, &devices);
}

static double time_program(char *const *argv) {
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int status;
    double start = erg_now();
    if (posix_spawn(&child, argv[0], &quiet, NULL, argv, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0) {
        fprintf(stderr, "devices_startup: %s failed\n", argv[0]);
        exit(1);
    }
    double seconds = erg_now() - start;
    posix_spawn_file_actions_destroy(&quiet);
    return seconds;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double print_median(const char *label, double *seconds, size_t runs) {
    qsort(seconds, runs, sizeof *seconds, compare);
    double median = (seconds[(runs - 1) / 2] + seconds[runs / 2]) / 2;
    printf("%-16s median %7.1f ms  (%.1f to %.1f)\n", label, median * 1e3, seconds[0] * 1e3,
           seconds[runs - 1] * 1e3);
    return median;
}

static void compare_programs(char *self, size_t runs) {
    char command[PATH_MAX + 16];
    snprintf(command, sizeof command, "%.*s/../bin/gpuerg", (int)(strrchr(self, '/') - self), self);
    char *const *programs[] = {(char *[]){self, "--bare", NULL},
                               (char *[]){command, "devices", NULL}};
    double seconds[2][MAX_RUNS];
    double extra[MAX_RUNS];
    time_program(programs[1]); /* warms the page cache for both */
    for (size_t run = 0; run < runs; run++) {
        for (size_t turn = run; turn < run + 2; turn++)
            seconds[turn % 2][run] = time_program(programs[turn % 2]);
        extra[run] = seconds[1][run] - seconds[0][run];
    }
    double bare = print_median("drivers alone", seconds[0], runs);
    double ours = print_median("gpuerg devices", seconds[1], runs);
    double difference = print_median("difference", extra, runs);
    printf("%.2fx over %zu alternating runs; the target of %.0f ms more is %s\n", ours / bare, runs,
           TARGET_SECONDS * 1e3, difference <= TARGET_SECONDS ? "met" : "missed");
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--bare") == 0) {
        start_nvml();
        start_with_flags("libcuda.so.1", "cuInit");
        start_with_flags("libze_loader.so.1", "zeInit");
        start_opencl();
        return 0;
    }
    char *end = "";
    long runs = argc > 1 ? strtol(argv[1], &end, 10) : DEFAULT_RUNS;
    if (argc > 2 || *end || runs < 1 || runs > MAX_RUNS) {
        fprintf(stderr, "Usage: devices_startup [RUNS], with 1 to %d runs\n", MAX_RUNS);
        return 2;
    }
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self)) {
        perror("devices_startup: /proc/self/exe");
        return 1;
    }
    compare_programs(self, (size_t)runs);
    return 0;
}
