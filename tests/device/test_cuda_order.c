/* GPUs of different models, which the fake CUDA lists in another order than the fake NVML. */
#include "device/cuda_helper.h"
#include "device/device.h"
#include "device/machine.h"

#include <gpuerg_private.h>

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIXED "name=Slow,idle=20,capability=7.5;name=Fast,idle=120,capability=9.0"
#define SLOW "0000:10:00.0 "
#define FAST "0000:11:00.0 "

static volatile sig_atomic_t child_signals;

static void count_signal(int number) {
    child_signals++;
}

static int reset(void **state) {
    use_gpus(MIXED);
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("CUDA_DEVICE_ORDER");
    signal(SIGCHLD, count_signal);
    return 0;
}

static void assert_host_is_untouched(void) {
    assert_false(is_loaded("libcuda.so.1"));
    assert_int_equal(child_signals, 0);
    assert_true(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

static void the_helper_resolves_indices(void **state) {
    setenv("CUDA_VISIBLE_DEVICES", "0", 1);
    assert_listed(ERG_DEVICES_MEASURABLE_GPUS, FAST);
    use_gpus(MIXED);
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
    assert_listed(ERG_DEVICES_MEASURABLE_GPUS, SLOW);
    assert_host_is_untouched();
}

static void the_default_is_cudas_first_device(void **state) {
    signal(SIGCHLD, SIG_IGN);
    erg_device *device;
    assert_ok(erg_device_default(&device));
    assert_string_equal(identity_of(device).name, "Fast");
    erg_device_release(device);
    assert_host_is_untouched();
}

static void a_late_helper_is_given_up(void **state) {
    ergi_cuda_answer answer;
    assert_fails(ergi_cuda_helper_ask(0, &answer), ERG_ERROR_TIMEOUT, "in time");
    assert_host_is_untouched();
}

static void a_limit_on_file_sizes_does_not_end_the_host(void **state) {
    struct rlimit size;
    getrlimit(RLIMIT_FSIZE, &size);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, size.rlim_max});
    ergi_cuda_answer answer;
    erg_status status = ergi_cuda_helper_ask(60, &answer);
    setrlimit(RLIMIT_FSIZE, &size);
    assert_fails(status, ERG_ERROR_IO, "too large");
}

static void without_the_helper_nothing_is_guessed(void **state) {
    setenv("CUDA_VISIBLE_DEVICES", "0", 1);
    assert_ok(erg_init());
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max});
    char note[ERG_MESSAGE_SIZE];
    erg_hidden_devices_describe(note, sizeof note);
    setrlimit(RLIMIT_NOFILE, &files);
    assert_contains(note, "CUDA's order is unknown");
    assert_listed(ERG_DEVICES_MEASURABLE_GPUS, SLOW FAST);
}

/* Last, since it starts CUDA in this process. */
static void handles_and_indices_hold_when_cuda_starts(void **state) {
    erg_device *before, *after;
    assert_ok(erg_device_find("1", &before));
    assert_host_is_untouched();
    void *native;
    assert_ok(erg_device_get_native(before, ERG_FRAMEWORK_NONE, &native, NULL));
    assert_int_equal((intptr_t)native, 1);
    assert_false(is_loaded("libOpenCL.so.1"));
    assert_fails(erg_device_get_native(before, ERG_FRAMEWORK_LEVEL_ZERO, &native, NULL),
                 ERG_ERROR_UNSUPPORTED, "Slow cannot use level_zero");

    assert_listed(ERG_DEVICES_ALL, FAST SLOW);
    assert_ok(erg_device_find("1", &after));
    assert_ptr_equal(after, before);
    ergi_sensor *sensor;
    double watts;
    assert_ok(ergi_device_sensor(after, &sensor));
    assert_ok(sensor->ops->read_power(sensor, &watts));
    assert_near(watts, 20, 0.5);
    erg_device_release(before);
    erg_device_release(after);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_helper_resolves_indices, reset),
        cmocka_unit_test_setup(the_default_is_cudas_first_device, reset),
        cmocka_unit_test_setup(a_late_helper_is_given_up, reset),
        cmocka_unit_test_setup(a_limit_on_file_sizes_does_not_end_the_host, reset),
        cmocka_unit_test_setup(without_the_helper_nothing_is_guessed, reset),
        cmocka_unit_test_setup(handles_and_indices_hold_when_cuda_starts, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
