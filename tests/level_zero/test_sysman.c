#include "level_zero/scenario.h"

#include "fakes/board/board.h"
#include "sensor/tree.h"
#include "vendor/level_zero.h"

#include <sys/wait.h>
#include <unistd.h>

static ergi_sensor *discover_gpus(size_t expected) {
    assert_ok(discover("sysman"));
    assert_int_equal(found.count, expected);
    return found.items[0];
}

static void start_compute(void) {
    ergi_ze_found_list devices = {0};
    assert_ok(ergi_ze_devices(&devices));
    free(devices.items);
}

/* The fake's domains each hold their own share of the board's energy. */
static void assert_share(ergi_sensor *sensor, int gpu, double share) {
    assert_true(sensor->model.has_counter);
    double least = fake_board_at(gpu, erg_now()).joules * share;
    double joules = joules_of(sensor);
    double most = fake_board_at(gpu, erg_now()).joules * share;
    assert_near(joules, (least + most) / 2, (most - least) / 2 + 1e-4);
}

static void reads_the_board(void) {
    assert_share(discover_gpus(1), 0, 1);
}

static void counts_each_joule_once(void) {
    discover_gpus((size_t)fake_board_count());
    for (int gpu = 0; gpu < fake_board_count(); gpu++)
        assert_share(found.items[gpu], gpu, fake_board_number(gpu, "share", NAN));
}

static void refuses_a_part_of_the_board(void) {
    ergi_sensor *sensor = discover_gpus(1);
    assert_false(sensor->model.has_counter || sensor->ops->read_counter);
    assert_contains(sensor->unreadable_reason, "no energy counter for the whole");
}

static void names_a_missing_permission(void) {
    ergi_sensor *sensor = discover_gpus(1);
    assert_false(sensor->model.has_counter);
    assert_contains(sensor->unreadable_reason, "permission denied");
    assert_contains(sensor->unreadable_reason, "read access");
}

static void reports_a_later_failure(void) {
    ergi_sensor *sensor = discover_gpus(1);
    setenv("FAKE_GPUS", "denied=c", 1);
    double joules;
    assert_fails(sensor->ops->read_counter(sensor, &joules), ERG_ERROR_PERMISSION,
                 "zesPowerGetEnergyCounter");
}

static void marks_an_integrated_gpu(void) {
    assert_int_equal(discover_gpus(2)->model.warnings, ERG_WARNING_INCLUDES_CPU);
    assert_int_equal(found.items[1]->model.warnings, 0);
}

static void reads_the_state(void) {
    ergi_sensor *sensor = discover_gpus(2);
    erg_device_state state = state_of(sensor);
    assert_near(state.temperature_celsius, 61, 0);
    assert_near(state.core_clock_hertz, 2.1e9, 0);
    assert_near(state.memory_clock_hertz, 1e9, 0);
    assert_near(state.power_limit_watts, 190, 0);
    assert_near(sensor->model.power_limit_watts, 190, 0);
    assert_int_equal(state.memory_total_bytes, 16000);
    assert_int_equal(state.memory_free_bytes, 4000);
    assert_int_equal(state.throttled, 0); /* a range that software set is not throttling */
    assert_ok(found.items[1]->ops->read_load(found.items[1], &state));
    assert_int_equal(state.throttled, 1);
}

static void leaves_the_unknown_unknown(void) {
    erg_device_state state = state_of(discover_gpus(1));
    assert_true(isnan(state.temperature_celsius) && isnan(state.core_clock_hertz));
    assert_true(isnan(state.power_limit_watts) && isnan(found.items[0]->model.power_limit_watts));
    assert_int_equal(state.memory_free_bytes, -1);
    assert_int_equal(state.throttled, -1);
}

static void does_not_wake_the_gpu(void) {
    assert_int_equal(tree_create(NULL), 0);
    ergi_sensor *sensor = discover_gpus(1);
    tree_put("bus/pci/devices/0000:10:00.0", "power/runtime_status=suspended");
    assert_true(sensor->ops->is_asleep(sensor));
    assert_fails(sensor->ops->read_counter(sensor, &(double){0}), ERG_ERROR_NOT_READY, "asleep");
    assert_fails(sensor->ops->read_state(sensor, &(erg_device_state){0}), ERG_ERROR_NOT_READY,
                 "asleep");
    tree_put("bus/pci/devices/0000:10:00.0", "power/runtime_status=active");
    assert_false(sensor->ops->is_asleep(sensor));
    assert_share(sensor, 0, 1);
    tree_remove(NULL);
}

static void leaves_the_environment_alone(void) {
    char **before = environ;
    reads_the_board();
    assert_ptr_equal(environ, before);
    assert_null(getenv("ZES_ENABLE_SYSMAN"));
}

static void keeps_a_variable_set_meanwhile(void) {
    setenv("FAKE_ZE_SETS_VARIABLE", "1", 1);
    reads_the_board();
    assert_non_null(getenv("FAKE_ZE_WAS_HERE"));
    assert_null(getenv("ZES_ENABLE_SYSMAN"));
}

static void starts_after_compute(void) {
    start_compute();
    leaves_the_environment_alone();
}

static void starts_before_compute(void) {
    reads_the_board();
    start_compute();
    assert_share(found.items[0], 0, 1);
}

static void follows_the_hosts_variable(void) {
    setenv("ZES_ENABLE_SYSMAN", "1", 1);
    start_compute();
    reads_the_board();
    assert_string_equal(getenv("ZES_ENABLE_SYSMAN"), "1");
}

static void says_when_it_is_too_late(void) {
    start_compute();
    assert_fails(discover("sysman"), ERG_ERROR_UNSUPPORTED, "set ZES_ENABLE_SYSMAN=1");
}

static void obeys_a_host_that_turned_it_off(void) {
    setenv("ZES_ENABLE_SYSMAN", "0", 1);
    says_when_it_is_too_late();
    assert_string_equal(getenv("ZES_ENABLE_SYSMAN"), "0");
}

static void finds_no_device(void) {
    assert_fails(discover("sysman"), ERG_ERROR_NO_DEVICE, "Level Zero driver");
}

static void refuses_a_forked_child(void) {
    ergi_sensor *sensor = discover_gpus(1);
    pid_t child = fork();
    if (child == 0)
        _exit(discover("sysman"));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), ERG_ERROR_FORKED);
    assert_share(sensor, 0, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(counts_each_joule_once, REAL_LOADER,
                 "domains=gptc,tiles=2,share=1;domains=gtp,tiles=2,share=0.8;"
                 "domains=tu,tiles=2,share=0.9;domains=gtt,tiles=2,share=0.7;"
                 "domains=cp,denied=c,share=0.8;flat,tiles=2,share=1;driver=1,idle=9,share=1"),
        SCENARIO(refuses_a_part_of_the_board, REAL_LOADER, "domains=gh,tiles=2"),
        SCENARIO(refuses_a_part_of_the_board, RECENT_LOADER, "domains="),
        SCENARIO(names_a_missing_permission, REAL_LOADER, "denied=cp"),
        SCENARIO(reports_a_later_failure, REAL_LOADER, "name=Arc"),
        SCENARIO(marks_an_integrated_gpu, REAL_LOADER, "integrated;name=Arc"),
        SCENARIO(reads_the_state, REAL_LOADER, "limit=190,memory=16000,throttle=32;throttle=8"),
        SCENARIO(leaves_the_unknown_unknown, REAL_LOADER, "bare"),
        SCENARIO(does_not_wake_the_gpu, REAL_LOADER, "name=Arc"),
        SCENARIO(leaves_the_environment_alone, REAL_LOADER, "name=Arc"),
        SCENARIO(leaves_the_environment_alone, RECENT_LOADER, "sysman=init"),
        SCENARIO(leaves_the_environment_alone, RECENT_LOADER, "sysman=variable"),
        SCENARIO(keeps_a_variable_set_meanwhile, RECENT_LOADER, "sysman=variable"),
        SCENARIO(starts_after_compute, REAL_LOADER, "name=Arc"),
        SCENARIO(starts_after_compute, RECENT_LOADER, "sysman=both"),
        SCENARIO(starts_before_compute, REAL_LOADER, "name=Arc"),
        SCENARIO(starts_before_compute, RECENT_LOADER, "sysman=both"),
        SCENARIO(follows_the_hosts_variable, RECENT_LOADER, "sysman=both"),
        SCENARIO(follows_the_hosts_variable, RECENT_LOADER, "sysman=init"),
        SCENARIO(says_when_it_is_too_late, RECENT_LOADER, "sysman=variable"),
        SCENARIO(obeys_a_host_that_turned_it_off, RECENT_LOADER, "sysman=variable"),
        SCENARIO(finds_no_device, REAL_LOADER, ""),
        SCENARIO(finds_no_device, RECENT_LOADER, ""),
        SCENARIO(refuses_a_forked_child, REAL_LOADER, "name=Arc"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
