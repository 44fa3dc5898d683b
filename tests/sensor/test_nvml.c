/* The NVML back end, on the fake library. */
#include "base/clock.h"
#include "fakes/board/board.h"
#include "found.h"

#include <stdio.h>
#include <unistd.h>

static char load_file[] = "/tmp/gpuerg-load-XXXXXX";

static erg_status discover_boards(const char *gpus) {
    setenv("FAKE_GPUS", gpus, 1);
    assert_int_equal(truncate(load_file, 0), 0);
    return discover("nvml");
}

static ergi_sensor *board(const char *keys) {
    assert_ok(discover_boards(keys));
    assert_that(found.count == 1, "found %zu boards", found.count);
    return found.items[0];
}

static void identifies_a_board(void **state) {
    ergi_sensor *sensor = board("uuid=GPU-00112233-4455-6677-8899-aabbccddeeff,pci=10000:c1:00.0");
    assert_string_equal(sensor->id.name, "NVIDIA H100 80GB HBM3");
    assert_string_equal(sensor->id.driver_version, "580.178.04");
    assert_int_equal(sensor->id.uuid[15], 0xff);
    assert_pci(sensor, "10000:c1:00.0");
    assert_true(sensor->model.has_counter && sensor->model.has_history && sensor->model.has_power);
    assert_near(sensor->model.counter_period_seconds, 0.1, 0);
    assert_near(sensor->model.power_limit_watts, 700, 0);
    assert_near(board("capability=7.0")->model.counter_period_seconds, 0.02, 0);
    assert_true(isnan(board("limit=0")->model.power_limit_watts));
}

static void a_failing_board_hides_no_other(void **state) {
    assert_ok(discover_boards("handle_error=4;idle=80"));
    assert_fails(discover_boards("handle_error=4;no_uuid;no_pci;no_uuid,no_pci;"
                                 "fail_from=0,fail_code=15;idle=80;handle_error=15"),
                 ERG_ERROR_DRIVER, "a GPU is not measured");
    assert_int_equal(found.count, 4);
    assert_pci(found.items[0], "0000:11:00.0");
    assert_false(found.items[1]->id.pci.known);
    assert_contains(found.items[2]->unreadable_reason, "GPU is lost");
    assert_near(watts_of(found.items[3]), 80, 0);
    assert_fails(discover_boards("handle_error=4"), ERG_ERROR_PERMISSION, "Insufficient Perm");
    assert_ok(discover_boards(""));
    assert_int_equal(found.count, 0);
}

static void a_withheld_or_absent_board_is_no_fault_of_the_driver(void **state) {
    assert_status(discover_boards("handle_error=17"), ERG_ERROR_PERMISSION);
    assert_status(discover_boards("handle_error=28"), ERG_ERROR_NO_DEVICE);
}

static void a_broken_installation_is_named(void **state) {
    assert_fails(discover_boards("mismatch"), ERG_ERROR_DRIVER, "version mismatch");
    assert_fails(discover_boards("stub"), ERG_ERROR_DRIVER, "nvml/libnvidia-ml.so.1 is a stub");
}

static void the_counter_holds_the_load_and_whole_ticks_of_idle(void **state) {
    ergi_sensor *sensor = board("idle=100");
    double before = joules_of(sensor);
    double start = erg_now();
    for (int i = 999; i >= 0; i--)
        fake_board_add_load(0, start + i * 2e-5, start + i * 2e-5 + 1e-5, 300);
    ergi_sleep_until(start + 0.3);
    assert_near(remainder(joules_of(sensor) - before - 3, 10.0003), 0, 0.002);
}

static void samples_come_once_in_order_and_on_our_clock(void **state) {
    ergi_sensor *sensor = board("sample_jitter=0.005");
    double start = erg_now();
    fake_board_add_load(0, start - 1, start - 0.5, 400);
    erg_reading samples[512];
    size_t first;
    size_t more;
    assert_ok(sensor->ops->read_history(sensor, true, samples, 256, &first));
    assert_int_equal(first, 119);
    ergi_sleep_until(erg_now() + 0.05);
    assert_ok(sensor->ops->read_history(sensor, false, samples + first, 256, &more));
    assert_true(more > 0 && samples[first + more - 1].start <= erg_now());
    for (size_t i = 1; i < first + more; i++) {
        assert_true(samples[i].start > samples[i - 1].start + 0.005);
        assert_near(samples[i].value, fake_board_at(0, samples[i].start - 0.0032).sample_watts, 5);
    }
    assert_near(fake_board_at(0, start - 1 + 0.0132).sample_watts, 120 + 400 * (1 - exp(-1)), 1e-3);
}

static void no_new_sample_is_no_failure(void **state) {
    ergi_sensor *sensor = board("empty_samples");
    size_t count = 1;
    assert_ok(sensor->ops->read_history(sensor, false, &(erg_reading){0}, 1, &count));
    assert_int_equal(count, 0);
    assert_near(watts_of(sensor), 120, 0.001);
    assert_false(board("empty_samples,no_counter")->model.has_history);
}

static void the_model_says_what_a_power_reading_averages(void **state) {
    static const struct {
        const char *keys;
        double window;
    } boards[] = {
        {"no_counter", 0},
        {"no_samples", 0.025},
        {"no_counter,no_samples", 1},
        {"no_counter,no_samples,capability=8.6,instant_window=0.1", 0.1},
        {"no_counter,no_samples,capability=8.6,no_instant", 1},
        {"no_counter,no_samples,capability=8.0,no_instant", 0.025},
        {"no_counter,no_samples,capability=6.1,no_instant", 0.005},
        {"no_counter,no_samples,capability=3.5,no_instant", 0},
        {"no_counter,no_samples,capability=7.5", 0.025},
        {"no_counter,no_samples,capability=12.0", 1},
        {"no_counter,sample_period=1,capability=8.9", 0.1},
    };
    for (size_t i = 0; i < ERGI_COUNT_OF(boards); i++) {
        ergi_sensor *sensor = board(boards[i].keys);
        assert_near(sensor->model.power_window_seconds, boards[i].window, 0);
        double start = erg_now() - 0.3;
        fake_board_add_load(0, start, INFINITY, 400);
        double watts = watts_of(sensor);
        if (boards[i].window < 1)
            assert_near(watts, 520, 0.01);
        else
            assert_true(watts > 120 && watts <= 120.01 + 400 * (erg_now() - start));
    }
}

static void a_board_without_a_sensor_says_so(void **state) {
    assert_contains(board("no_sensor")->unreadable_reason, "Not Supported");
}

static void a_passing_fault_at_discovery_loses_no_source(void **state) {
    ergi_sensor *sensor = board("fail_from=0");
    assert_fails(sensor->ops->read_counter(sensor, &(double){0}), ERG_ERROR_DRIVER,
                 "energy counter: Unknown Error");
    setenv("FAKE_GPUS", "idle=120", 1);
    assert_true(joules_of(sensor) > 0);
}

static void reports_the_state(void **state) {
    ergi_sensor *sensor = board("memory=1000,memory_used=300");
    fake_board_add_load(0, erg_now() - 1, erg_now() + 1000, 400);
    erg_device_state now = state_of(sensor);
    assert_near(now.temperature_celsius, 35, 0);
    assert_near(now.core_clock_hertz, 1.98e9, 0);
    assert_near(now.memory_clock_hertz, 2.619e9, 0);
    assert_near(now.utilization, 1, 0);
    assert_near(now.power_limit_watts, 700, 0);
    assert_int_equal(now.memory_total_bytes, 1000);
    assert_int_equal(now.memory_free_bytes, 700);
    assert_true(isnan(state_of(board("mig=2")).utilization));
}

static void only_power_and_heat_count_as_throttling(void **state) {
    for (unsigned bit = 0; bit <= 8; bit++) {
        char keys[32];
        snprintf(keys, sizeof keys, "throttle=%u", 1U << bit);
        assert_int_equal(state_of(board(keys)).throttled, (0xec >> bit) & 1);
    }
}

static void lists_any_number_of_processes(void **state) {
    char keys[512] = "pids=self";
    for (int pid = 1; pid < 100; pid++)
        snprintf(keys + strlen(keys), sizeof keys - strlen(keys), "+%d", pid);
    ergi_sensor *sensor = board(keys);
    pid_t pids[2];
    size_t count;
    assert_ok(sensor->ops->list_processes(sensor, pids, 2, &count));
    assert_int_equal(count, 100);
    assert_int_equal(pids[0], getpid());
    assert_int_equal(pids[1], 1);
}

static void slices_share_one_sensor(void **state) {
    ergi_sensor *sensor = board("mig=7");
    ergi_hardware_id slices[2];
    size_t count;
    assert_ok(sensor->ops->list_partitions(sensor, slices, 2, &count));
    assert_int_equal(count, 7);
    assert_contains(slices[1].name, "MIG 1g.10gb");
    assert_int_equal(slices[1].uuid[15], 2);
    sensor = board("capability=7.0");
    assert_ok(sensor->ops->list_partitions(sensor, NULL, 0, &count));
    assert_int_equal(count, 0);
}

int main(void) {
    close(mkstemp(load_file));
    setenv("FAKE_GPU_LOAD", load_file, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identifies_a_board),
        cmocka_unit_test(a_failing_board_hides_no_other),
        cmocka_unit_test(a_withheld_or_absent_board_is_no_fault_of_the_driver),
        cmocka_unit_test(a_broken_installation_is_named),
        cmocka_unit_test(the_counter_holds_the_load_and_whole_ticks_of_idle),
        cmocka_unit_test(samples_come_once_in_order_and_on_our_clock),
        cmocka_unit_test(no_new_sample_is_no_failure),
        cmocka_unit_test(the_model_says_what_a_power_reading_averages),
        cmocka_unit_test(a_board_without_a_sensor_says_so),
        cmocka_unit_test(a_passing_fault_at_discovery_loses_no_source),
        cmocka_unit_test(reports_the_state),
        cmocka_unit_test(only_power_and_heat_count_as_throttling),
        cmocka_unit_test(lists_any_number_of_processes),
        cmocka_unit_test(slices_share_one_sensor),
    };
    int failures = cmocka_run_group_tests(tests, NULL, forget_found);
    unlink(load_file);
    return failures;
}
