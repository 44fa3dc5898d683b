/* Measuring through made-up sysfs trees. */
#include "measure/live.h"
#include "sensor/tree.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define CARD "class/drm/card0/device"
#define HWMON CARD "/hwmon/hwmon3"
#define ZONE "class/powercap/intel-rapl:0"

static erg_device *find_radeon(const char *runtime_status) {
    tree_put_card("card0", "amdgpu", "1002:73BF", "0000:c1:00.0");
    tree_put(HWMON, "name=amdgpu power1_average=30000000 power1_cap=250000000");
    tree_put(CARD "/power", runtime_status);
    erg_device *device;
    assert_ok(erg_device_find("0000:c1:00.0", &device));
    return device;
}

static void a_power_file_is_integrated(void **state) {
    erg_device *device = find_radeon("runtime_status=active");
    erg_monitor *monitor = start_monitor(device);
    pause_for(1);
    erg_energy energy = finish_monitor(monitor);
    assert_measures(energy, 30 * energy.seconds);
    assert_int_equal(energy.method, ERG_METHOD_SAMPLES);
    erg_device_release(device);
}

static void the_second_die_of_an_mi250_is_not_missing(void **state) {
    tree_put_card("card0", "amdgpu", "1002:740C", "0000:c1:00.0");
    tree_put(HWMON, "name=amdgpu power1_average=90000000");
    tree_put_card("card1", "amdgpu", "1002:740C", "0000:c6:00.0");
    tree_put("class/drm/card1/device/hwmon/hwmon4", "name=amdgpu power1_average=0");
    erg_budget *budget;
    assert_ok(erg_budget_start(1000, NULL, &budget));
    erg_budget_destroy(budget);
}

static void a_suspended_gpu_is_not_woken(void **state) {
    erg_device *device = find_radeon("runtime_status=suspended");
    tree_watch(HWMON, "power1_average");
    erg_monitor *monitor = start_monitor(device);
    erg_span *span = begin_region(device, "asleep");
    pause_for(0.5);
    assert_ok(erg_region_end(span));
    erg_energy energy = resolve(span);
    assert_warns(energy, ERG_WARNING_ASLEEP);
    energy = finish_monitor(monitor);
    assert_warns(energy, ERG_WARNING_ASLEEP);
    assert_near(energy.joules, 0, 0.01);
    assert_fails(erg_device_power(device, &(double){0}), ERG_ERROR_NOT_READY, "asleep");
    assert_false(tree_was_opened());
    erg_device_release(device);
}

static void put_package(void) {
    tree_put(ZONE, "name=package-0 energy_uj=000000000 max_energy_range_uj=100000000 "
                   "constraint_0_power_limit_uw=100000000");
}

enum { PACKAGE_WATTS = 80 };

static atomic_bool stops_counting;

/* Each value replaces the file, so that no read sees half of one. */
static void *count_energy(void *unused) {
    char path[256];
    char next[256];
    snprintf(path, sizeof path, "%s/" ZONE "/energy_uj", getenv("GPUERG_SYSFS_ROOT"));
    snprintf(next, sizeof next, "%s/next", getenv("GPUERG_SYSFS_ROOT"));
    for (; !stops_counting; pause_for(0.005)) {
        int file = open(next, O_WRONLY | O_CREAT | O_TRUNC, 0644);
        dprintf(file, "%.0f\n", fmod(erg_now() * PACKAGE_WATTS, 100) * 1e6);
        close(file);
        rename(next, path);
    }
    return NULL;
}

static void a_counter_that_wraps_loses_nothing(void **state) {
    put_package();
    pthread_t counter;
    assert_int_equal(pthread_create(&counter, NULL, count_energy, NULL), 0);
    erg_device *package;
    size_t count;
    assert_ok(erg_device_list(ERG_DEVICES_MEASURABLE_CPUS, &package, 1, &count));
    assert_int_equal(count, 1);
    pause_for(0.2);
    erg_monitor *monitor = start_monitor(package);
    pause_for(3);
    erg_energy energy = finish_monitor(monitor);
    double watts;
    erg_status status = erg_device_power(package, &watts);
    stops_counting = true;
    pthread_join(counter, NULL);
    erg_device_release(package);
    /* This counter moves in steps, which the error bar cannot know. A wrap is 100 J. */
    assert_near(energy.joules, PACKAGE_WATTS * energy.seconds, PACKAGE_WATTS * 0.01);
    assert_int_equal(energy.method, ERG_METHOD_COUNTER);
    assert_true(status == ERG_OK && watts > 0);
}

static void kilowatts_from_an_arc_are_no_figure(void **state) {
    tree_put_card("card0", "xe", "8086:E20C", "0000:09:00.0");
    tree_put(HWMON, "name=xe energy1_input=1000000 power1_crit=328000000");
    erg_device *device;
    assert_ok(erg_device_find("0000:09:00.0", &device));
    erg_monitor *monitor = start_monitor(device);
    double joules = 1;
    for (int step = 0; step < 400; step++, pause_for(0.01)) {
        char text[64];
        joules += step / 50 % 4 == 3 ? 3 : step < 100 ? 9 : 38.68;
        snprintf(text, sizeof text, "energy1_input=%.0f", joules * 1e6);
        tree_put(HWMON, text);
    }
    erg_energy energy = finish_monitor(monitor);
    assert_true(isnan(energy.joules) && isnan(energy.peak_watts));
    assert_warns(energy, ERG_WARNING_IMPLAUSIBLE_POWER);
    erg_device_release(device);
}

static void rapl_for_root_alone_leaves_the_gpu_intact(void **state) {
    put_package();
    erg_device_release(find_radeon("runtime_status=active"));
    erg_shutdown();
    tree_forbid(ZONE, "energy_uj");
    erg_monitor *monitor = start_monitor(NULL);
    pause_for(0.5);
    erg_energy energy = finish_monitor(monitor);
    assert_measures(energy, 30 * energy.seconds);
    erg_device *package;
    assert_ok(erg_device_list(ERG_DEVICES_MEASURABLE_CPUS, &package, 1, &(size_t){0}));
    assert_fails(erg_device_power(package, &(double){0}), ERG_ERROR_NO_SENSOR, "only root");
    erg_device_release(package);
}

static void a_gpu_that_woke_unseen_is_read_again(void **state) {
    erg_device *device = find_radeon("runtime_status=suspended");
    finish_monitor(start_monitor(device));
    pause_for(2.5);
    tree_put(CARD "/power", "runtime_status=active");
    double start = erg_now();
    double watts;
    erg_device_idle_power(device, &watts);
    /* It takes new readings, and does not answer from those of the sleep. */
    assert_true(erg_now() - start > 0.3);
    erg_device_release(device);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        tree_test(a_power_file_is_integrated),
        tree_test(the_second_die_of_an_mi250_is_not_missing),
        tree_test(a_suspended_gpu_is_not_woken),
        tree_test(a_counter_that_wraps_loses_nothing),
        tree_test(kilowatts_from_an_arc_are_no_figure),
        tree_test(rapl_for_root_alone_leaves_the_gpu_intact),
        tree_test(a_gpu_that_woke_unseen_is_read_again),
    };
    return RUN_APART(tests, argv);
}
