#include "level_zero/scenario.h"

#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

const char *fake_path(const char *relative) {
    static char path[2 * PATH_MAX];
    char program[PATH_MAX] = "";
    assert_true(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    *strrchr(program, '/') = '\0';
    snprintf(path, sizeof path, "%s/../fakes/%s", program, relative);
    return path;
}

void skip_scenario(const char *reason) {
    fprintf(stderr, "skipped: %s\n", reason);
    _exit(EXIT_SKIPPED);
}

void use_fake_opencl(void) {
    const char *driver = fake_path("icd/libfake-icd.so");
    if (access(driver, R_OK) != 0 || !dlopen("libOpenCL.so.1", RTLD_NOW))
        skip_scenario("no OpenCL loader or headers; install ocl-icd-opencl-dev");
    setenv("OCL_ICD_VENDORS", driver, 1);
}

/* The library then finds it by name, among those already loaded. */
static void load_loader(loader_kind kind) {
    if (kind == REAL_LOADER) {
        if (!dlopen("libze_loader.so.1", RTLD_NOW))
            skip_scenario("no Level Zero loader; install libze1");
        return;
    }
    const char *path = fake_path(kind == RECENT_LOADER ? "level_zero_loader/libze_loader.so.1"
                                                       : "level_zero_stub/libze_loader.so.1");
    assert_that(dlopen(path, RTLD_NOW), "%s", dlerror());
}

static void prepare(const scenario *self) {
    char drivers[4 * PATH_MAX + 2];
    int length = snprintf(drivers, sizeof drivers, "%s,", fake_path("level_zero/libze_fake0.so.1"));
    snprintf(drivers + length, sizeof drivers - (size_t)length, "%s",
             fake_path("level_zero/libze_fake1.so.1"));
    setenv("ZE_ENABLE_ALT_DRIVERS", drivers, 1);
    setenv("ZE_ENABLE_VALIDATION_LAYER", "1", 1);
    setenv("ZE_ENABLE_PARAMETER_VALIDATION", "1", 1);
    setenv("FAKE_ZE_CHECK_LEAKS", "1", 1);
    setenv("FAKE_GPUS", self->gpus, 1);
    /* None of the machine's own devices. */
    setenv("GPUERG_SYSFS_ROOT", fake_path("level_zero/nothing"), 1);
    setenv("OCL_ICD_VENDORS", fake_path("level_zero_stub"), 1);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    unsetenv("ZE_AFFINITY_MASK");
    unsetenv("ZES_ENABLE_SYSMAN");
    load_loader(self->loader);
}

void run_scenario(void **state) {
    const scenario *self = *state;
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        /* A failure must end the child, not return to cmocka's list of tests. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        (void)signal(SIGSEGV, SIG_DFL);
        prepare(self);
        self->test();
        erg_shutdown();
        exit(EXIT_SUCCESS);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED)
        skip();
    assert_int_equal(status, 0);
}
