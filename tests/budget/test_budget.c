/* Budgets, on fake boards that idle at 120 W. A launch is 0.2 s at 420 W: 84 J. */
#include "support/test.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define GPUS "name=first;name=second;name=mute,fail_from=2"

static const double launch_joules = 84;
static const erg_range range = {{8}, {64}};
static const erg_program_source source = {
    .size = sizeof source,
    .language = ERG_LANGUAGE_PTX,
    .code = ".version 7.0\n.target sm_50\n// fake: seconds=0.2 watts=300\n"
            ".visible .entry work() { ret; }\n"};

static double revised_joules;

erg_status real_energy(erg_monitor *monitor, size_t index,
                       erg_energy *energy) __asm__("__real_erg_monitor_own_energy");
erg_status revised_energy(erg_monitor *monitor, size_t index,
                          erg_energy *energy) __asm__("__wrap_erg_monitor_own_energy");

/* As on a shared board, when the last minute is divided anew. */
erg_status revised_energy(erg_monitor *monitor, size_t index, erg_energy *energy) {
    erg_status status = real_energy(monitor, index, energy);
    energy->joules += revised_joules;
    return status;
}

static int create_kernel(void **state) {
    erg_device *device;
    erg_context *context;
    erg_program *program;
    assert_ok(erg_device_default(&device));
    assert_ok(erg_context_create(device, ERG_FRAMEWORK_CUDA, &context));
    assert_ok(erg_program_create(context, &source, &program));
    assert_ok(erg_kernel_create(program, NULL, (erg_kernel **)state));
    erg_program_destroy(program);
    erg_context_destroy(context);
    erg_device_release(device);
    return 0;
}

static int destroy_kernel(void **state) {
    erg_kernel_destroy(*state);
    return 0;
}

static erg_budget *start_for(erg_kernel *kernel, double joules) {
    erg_device *device = erg_context_device(erg_kernel_context(kernel));
    erg_budget *budget;
    erg_budget_options options = {.size = sizeof options, .devices = &device, .device_count = 1};
    assert_ok(erg_budget_start(joules, &options, &budget));
    return budget;
}

/* The fake notes every launch in its load file. */
static long load_bytes(void) {
    const char *path = getenv("FAKE_GPU_LOAD");
    FILE *file = path ? fopen(path, "r") : NULL;
    assert_that(file && fseek(file, 0, SEEK_END) == 0, "the load file cannot be read");
    long bytes = ftell(file);
    fclose(file);
    return bytes;
}

static void a_first_launch_runs_and_the_next_is_refused(void **state) {
    erg_energy energy = ERG_INIT(erg_energy);
    double expected;
    assert_ok(erg_launch_predict(*state, &range, &expected));
    assert_true(isnan(expected));
    assert_fails(erg_launch_within(NULL, *state, &range, 10, &energy), ERG_ERROR_OVER_BUDGET,
                 "over its budget of 10");
    assert_true(energy.joules > 0.8 * launch_joules);
    assert_ok(erg_launch_predict(*state, &(erg_range){{8, 1, 1}, {64, 1, 1}}, &expected));
    assert_near(expected, energy.joules, 0);

    long before = load_bytes();
    assert_fails(erg_launch_within(NULL, *state, &range, 10, &energy), ERG_ERROR_BUDGET_REFUSED,
                 "work was refused: it needs about");
    assert_int_equal(load_bytes(), before);
    assert_ok(erg_launch_within(NULL, *state, &range, 10 * launch_joules, &energy));
    assert_true(load_bytes() > before);

    assert_ok(erg_launch_predict(*state, &(erg_range){{9}, {64}}, &expected));
    assert_true(isnan(expected));
}

static void a_budget_counts_launches_and_the_idling_between(void **state) {
    const double limit = 1e6;
    erg_budget *budget = start_for(*state, limit);
    erg_energy energy = ERG_INIT(erg_energy);
    assert_ok(erg_budget_launch(budget, NULL, *state, &range, &energy));
    assert_ok(erg_budget_launch(budget, NULL, *state, &range, NULL));
    assert_fails(erg_budget_check(budget, limit), ERG_ERROR_BUDGET_REFUSED, "left");
    assert_ok(erg_budget_check(budget, NAN));
    assert_ok(erg_budget_stop(budget));
    double left;
    assert_ok(erg_budget_left(budget, &left, &energy));
    assert_near(left, limit - energy.joules, 1e-6);
    assert_near(energy.joules, 120 * energy.seconds + 2 * 60, energy.joules_error);
    assert_fails(erg_budget_check(budget, 1), ERG_ERROR_INVALID_ARGUMENT, "stopped");
    erg_budget_destroy(budget);
}

static void what_is_left_falls_between_the_sensors_readings(void **state) {
    erg_budget *budget = start_for(*state, 1e6);
    erg_energy measured = ERG_INIT(erg_energy);
    double left;
    do {
        usleep(20000);
        assert_ok(erg_budget_left(budget, &left, &measured));
    } while (!(measured.seconds > 0.2));
    assert_true(left < 1e6 - measured.joules);
    erg_budget_destroy(budget);
}

static void a_revised_share_is_not_taken_for_power(void **state) {
    const double limit = 1e7;
    erg_budget *budget = start_for(*state, limit);
    double most_unmeasured = 0;
    for (int i = 0; i < 50; i++) {
        erg_energy measured = ERG_INIT(erg_energy);
        double left;
        usleep(20000);
        revised_joules = i < 25 ? 0 : 1e6;
        assert_ok(erg_budget_left(budget, &left, &measured));
        most_unmeasured = fmax(most_unmeasured, limit - left - measured.joules);
    }
    revised_joules = 0;
    erg_budget_destroy(budget);
    assert_that(most_unmeasured < 1e4, "%g J", most_unmeasured);
}

static void a_loop_ends_when_the_next_launch_would_not_fit(void **state) {
    erg_budget *budget = start_for(*state, 5.5 * launch_joules);
    int launches = 0;
    while (erg_budget_launch(budget, NULL, *state, &range, NULL) == ERG_OK)
        assert_true(++launches <= 5);
    assert_status(erg_budget_launch(budget, NULL, *state, &range, NULL), ERG_ERROR_BUDGET_REFUSED);
    erg_budget_destroy(budget);
}

static void a_budget_that_went_over_says_so(void **state) {
    erg_budget *budget = start_for(*state, 1);
    usleep(100000);
    assert_fails(erg_budget_stop(budget), ERG_ERROR_OVER_BUDGET, "over its budget of 1");
    double left;
    assert_ok(erg_budget_left(budget, &left, NULL));
    assert_true(left < -5);
    erg_budget_destroy(budget);
}

static void a_sensor_that_never_answers_ends_the_work(void **state) {
    erg_device *devices[2] = {erg_context_device(erg_kernel_context(*state))};
    assert_ok(erg_device_find("mute", &devices[1]));
    sleep(2); /* until it has failed */
    erg_budget *budget;
    erg_budget_options options = {.size = sizeof options, .devices = devices, .device_count = 2};
    assert_ok(erg_budget_start(1e6, &options, &budget));
    sleep(2);
    double left;
    assert_ok(erg_budget_left(budget, &left, NULL));
    assert_true(isnan(left));
    assert_fails(erg_budget_check(budget, 1), ERG_ERROR_NO_SENSOR, "has not answered");
    erg_budget_destroy(budget);
    erg_device_release(devices[1]);
}

static void time_that_a_sensor_misses_counts_at_the_power_limit(void **state) {
    (void)state;
    erg_device *device;
    assert_ok(erg_device_find("second", &device));
    erg_budget *budget;
    erg_budget_options options = {.size = sizeof options, .devices = &device, .device_count = 1};
    assert_ok(erg_budget_start(1e6, &options, &budget));
    usleep(400000);
    /* setenv() would write a copy while the sampler reads the variable. */
    static char failing[] = "FAKE_GPUS=name=first;name=second,fail_from=0;name=mute";
    assert_int_equal(putenv(failing), 0);
    sleep(1);
    double left;
    assert_ok(erg_budget_left(budget, &left, NULL));
    assert_false(1e6 - left < 700);
    erg_budget_destroy(budget);
    erg_device_release(device);
}

static void bad_budgets_are_refused(void **state) {
    erg_energy energy = ERG_INIT(erg_energy);
    erg_budget *budget;
    assert_fails(erg_budget_start(NAN, NULL, &budget), ERG_ERROR_INVALID_ARGUMENT, "over 0 J");
    assert_fails(erg_launch_within(NULL, *state, &range, 0, &energy), ERG_ERROR_INVALID_ARGUMENT,
                 "over 0 J");
    erg_device *other;
    assert_ok(erg_device_find("second", &other));
    erg_budget_options options = {.size = sizeof options, .devices = &other, .device_count = 1};
    assert_ok(erg_budget_start(1e6, &options, &budget));
    erg_device_release(other);
    assert_fails(erg_budget_launch(budget, NULL, *state, &range, NULL), ERG_ERROR_INVALID_ARGUMENT,
                 "does not watch");
    pid_t child = fork();
    if (child == 0)
        _exit((int)erg_budget_check(budget, 1));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), ERG_ERROR_FORKED);
    erg_budget_destroy(budget);
}

int main(void) {
    const char *path = getenv("FAKE_GPU_LOAD");
    FILE *load = path ? fopen(path, "w") : NULL;
    if (!load || fclose(load) != 0 || setenv("FAKE_GPUS", GPUS, 1) != 0)
        return EXIT_FAILURE;
#define WITH_KERNEL(test) cmocka_unit_test_setup_teardown(test, create_kernel, destroy_kernel)
    const struct CMUnitTest tests[] = {
        WITH_KERNEL(a_first_launch_runs_and_the_next_is_refused),
        WITH_KERNEL(a_budget_counts_launches_and_the_idling_between),
        WITH_KERNEL(what_is_left_falls_between_the_sensors_readings),
        WITH_KERNEL(a_revised_share_is_not_taken_for_power),
        WITH_KERNEL(a_loop_ends_when_the_next_launch_would_not_fit),
        WITH_KERNEL(a_budget_that_went_over_says_so),
        WITH_KERNEL(bad_budgets_are_refused),
        WITH_KERNEL(a_sensor_that_never_answers_ends_the_work),
        cmocka_unit_test(time_that_a_sensor_misses_counts_at_the_power_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
