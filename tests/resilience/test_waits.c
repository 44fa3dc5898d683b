/* No call waits for a sensor for over 2 s, however many are stuck. */
#include "measure/live.h"
#include "sensor/tree.h"

#include <gpuerg_private.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

#define HWMON "class/drm/card0/device/hwmon/hwmon0"

/* A fault begins this long after a test does, so that discovery and the start come first. */
static const double fault_delay = 3;

static void information_comes_without_the_sensor(void **state) {
    erg_device *device = use_gpus("block_from=%f", fault_delay);
    erg_device_info info = ERG_INIT(erg_device_info);
    assert_ok(erg_device_get_info(device, &info));
    pause_for(fault_delay);
    assert_returns_in_time(assert_ok(erg_device_get_info(device, &info)));
    assert_true(info.compute_units > 0 && info.memory_free_bytes == -1);
}

static void ask_each_for_its_power(erg_monitor *monitor) {
    for (size_t i = 0; i < erg_monitor_device_count(monitor); i++)
        assert_status(erg_device_power(erg_monitor_device(monitor, i), &(double){0}),
                      ERG_ERROR_TIMEOUT);
}

static void waits_for_several_gpus_do_not_add_up(void **state) {
    use_gpus("block_from=3;block_from=3;block_from=3;block_from=3");
    erg_monitor *monitor = start_monitor(NULL);
    assert_ok(erg_monitor_set_every_tick(monitor, true));
    pause_for(fault_delay + 0.7);
    assert_returns_in_time(ask_each_for_its_power(monitor));
    assert_warns(finish_monitor(monitor), ERG_WARNING_SENSOR_GAP);
}

static atomic_bool has_stopped;

static void *stop(void *monitor) {
    erg_monitor_stop(monitor);
    has_stopped = true;
    return NULL;
}

static void a_total_does_not_wait_for_a_stop(void **state) {
    erg_monitor *monitor = start_monitor(use_gpus("block_from=%f", fault_delay));
    pause_for(fault_delay);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, stop, monitor), 0);
    double longest = 0;
    while (!has_stopped) {
        double asked = erg_now();
        read_monitor(monitor, ERG_MONITOR_TOTAL);
        longest = fmax(longest, erg_now() - asked);
        pause_for(0.05);
    }
    pthread_join(thread, NULL);
    assert_near(longest, 0, 1);
    assert_warns(finish_monitor(monitor), ERG_WARNING_SENSOR_GAP);
}

static void a_budget_goes_on_counting_and_stops_in_time(void **state) {
    use_gpus("block_from=%f", fault_delay);
    erg_budget *budget;
    assert_ok(erg_budget_start(1e6, NULL, &budget));
    pause_for(fault_delay);
    double before, after;
    assert_ok(erg_budget_left(budget, &before, NULL));
    pause_for(4);
    assert_returns_in_time(assert_ok(erg_budget_left(budget, &after, NULL)));
    assert_true(before - after > 0.8 * 4 * IDLE_WATTS);
    assert_returns_in_time(assert_ok(erg_budget_stop(budget)));
    erg_energy measured = ERG_INIT(erg_energy);
    assert_ok(erg_budget_left(budget, &after, &measured));
    assert_warns(measured, ERG_WARNING_SENSOR_GAP);
    double at_the_limit = 700 * (measured.seconds - fault_delay);
    assert_near(1e6 - after, IDLE_WATTS * fault_delay + at_the_limit, 700 * 0.1);
    erg_budget_destroy(budget);
}

static void benchmark_until(const char *fault) {
    double fault_at = erg_now() + fault_delay + 1;
    job loop = job_create(use_gpus("%s=@%f", fault, fault_at), "loop", 0.005);
    erg_benchmark_options options = {.size = sizeof options, .min_seconds = 60};
    erg_energy energy = ERG_INIT(erg_energy);
    assert_ok(erg_benchmark(loop.kernel, &one_thread, &options, &energy, NULL));
    assert_near(erg_now(), fault_at, LONGEST_WAIT);
    assert_warns(energy, ERG_WARNING_SENSOR_GAP);
    assert_measures_above_idle(energy, 0.005 * KERNEL_WATTS);
    job_destroy(loop);
}

static void a_benchmark_ends_when_its_sensor_blocks(void **state) {
    benchmark_until("block_from");
}

static void a_benchmark_ends_when_its_sensor_fails(void **state) {
    benchmark_until("fail_from");
}

/* As after a suspend, the device's clock shows far more time than the host's. */
static void a_device_clock_that_ran_on_holds_no_region(void **state) {
    job idle = job_create(use_gpus("drift=2e7"), "unused", 0.001);
    erg_span *span;
    double start = erg_now();
    assert_ok(erg_region_begin_on(idle.queue, "across", &span));
    pause_for(1);
    assert_ok(erg_region_end(span));
    erg_energy energy;
    assert_returns_in_time(energy = resolve(span));
    assert_true(energy.seconds <= erg_now() - start);
    job_destroy(idle);
}

static void put_card(void) {
    tree_put_card("card0", "amdgpu", "1002:73BF", "0000:c1:00.0");
    tree_put(HWMON, "name=amdgpu power1_average=30000000");
}

/* Nobody writes to the FIFO, so opening it never returns. */
static void block_card(void) {
    char fifo[256], path[256];
    snprintf(fifo, sizeof fifo, "%s/fifo", getenv("GPUERG_SYSFS_ROOT"));
    snprintf(path, sizeof path, "%s/" HWMON "/power1_average", getenv("GPUERG_SYSFS_ROOT"));
    assert_int_equal(mkfifo(fifo, 0600), 0);
    assert_int_equal(rename(fifo, path), 0);
}

static void a_card_that_blocks_at_the_start_is_unreadable(void **state) {
    put_card();
    block_card();
    size_t count;
    assert_returns_in_time(
        assert_ok(erg_device_list(ERG_DEVICES_UNREADABLE_GPUS, NULL, 0, &count)));
    assert_int_equal(count, 1);
    assert_warns(finish_monitor(start_monitor(NULL)), ERG_WARNING_NO_SENSOR);
}

static void a_card_that_blocks_later_holds_no_region_and_no_shutdown(void **state) {
    put_card();
    erg_device *device;
    assert_ok(erg_device_default(&device));
    erg_span *span = begin_region(device, "half seen");
    pause_for(0.5);
    block_card();
    pause_for(1);
    assert_ok(erg_region_end(span));
    erg_energy energy;
    assert_returns_in_time(energy = resolve(span));
    assert_warns(energy, ERG_WARNING_SENSOR_GAP);
    erg_device_release(device);
    assert_returns_in_time(erg_shutdown());
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(information_comes_without_the_sensor),
        cmocka_unit_test(waits_for_several_gpus_do_not_add_up),
        cmocka_unit_test(a_total_does_not_wait_for_a_stop),
        cmocka_unit_test(a_budget_goes_on_counting_and_stops_in_time),
        cmocka_unit_test(a_benchmark_ends_when_its_sensor_blocks),
        cmocka_unit_test(a_benchmark_ends_when_its_sensor_fails),
        cmocka_unit_test(a_device_clock_that_ran_on_holds_no_region),
        tree_test(a_card_that_blocks_at_the_start_is_unreadable),
        tree_test(a_card_that_blocks_later_holds_no_region_and_no_shutdown),
    };
    return RUN_APART(tests, argv);
}
