/* The monitor, and power readings, on the fake NVML. */
#include "measure/live.h"

#include <gpuerg_private.h>

#include <pthread.h>

static void a_report_has_every_figure(void **state) {
    erg_monitor *monitor = start_monitor(use_gpus("mig=0"));
    pause_for(1.2);
    double joules = work(1, KERNEL_WATTS);
    assert_ok(erg_monitor_stop(monitor));
    erg_energy energy = read_monitor(monitor, 0);
    assert_measures_above_idle(energy, joules);
    assert_near(energy.peak_watts, BUSY_WATTS, 10);
    assert_near(energy.idle_watts, IDLE_WATTS, 10);
    assert_near(energy.coverage, 1, 0);
    assert_near((double)energy.sample_count, energy.seconds / 0.02, 25);
    assert_int_equal(energy.method, ERG_METHOD_COUNTER);
    assert_int_equal(energy.warnings, 0);

    double start;
    double stop;
    assert_ok(erg_monitor_get_times(monitor, &start, &stop));
    assert_near(energy.seconds, stop - start, 1e-9);
    char text[512];
    size_t length = erg_monitor_describe(monitor, ERG_DEFAULT_KG_CO2_PER_KWH, text, sizeof text);
    assert_contains(text, "NVIDIA H100");
    assert_contains(text, "mg at 500.0 g/kWh");
    assert_int_equal(length, strlen(text));
    assert_int_equal(erg_monitor_describe(monitor, 0.5, NULL, 0), length);
    erg_monitor_destroy(monitor);
}

static void a_running_total_grows(void **state) {
    erg_device *device = use_gpus("mig=0");
    erg_monitor_options options = {sizeof options, &device, 1, .interval_seconds = 0.1};
    erg_monitor *monitor;
    assert_ok(erg_monitor_start(&options, &monitor));
    double start;
    double stop;
    assert_ok(erg_monitor_get_times(monitor, &start, &stop));
    assert_true(isnan(stop));
    double seconds = 0;
    for (int i = 0; i < 3; i++) {
        pause_for(1);
        erg_energy energy = read_monitor(monitor, ERG_MONITOR_TOTAL);
        assert_true(energy.seconds > seconds && energy.seconds <= erg_now() - start);
        assert_measures_above_idle(energy, 0);
        seconds = energy.seconds;
    }
    erg_monitor_destroy(monitor);
}

static void *stop_and_read(void *monitor) {
    erg_energy energy = ERG_INIT(erg_energy);
    bool is_read = erg_monitor_energy(monitor, 0, &energy) == ERG_OK &&
                   erg_monitor_stop(monitor) == ERG_OK &&
                   erg_monitor_energy(monitor, 0, &energy) == ERG_OK;
    return is_read && energy.joules > 0 ? monitor : NULL;
}

static void stopping_again_changes_nothing(void **state) {
    erg_monitor *monitor = start_monitor(use_gpus("mig=0"));
    pause_for(0.3);
    pthread_t thread;
    void *result;
    assert_int_equal(pthread_create(&thread, NULL, stop_and_read, monitor), 0);
    assert_non_null(stop_and_read(monitor));
    pthread_join(thread, &result);
    assert_non_null(result);
    erg_energy first = read_monitor(monitor, 0);
    work(0.3, KERNEL_WATTS);
    assert_near(finish_monitor(monitor).joules, first.joules, 0);
}

static void destroying_one_monitor_leaves_another_alone(void **state) {
    erg_device *device = use_gpus("mig=0");
    erg_monitor *kept = start_monitor(device);
    erg_monitor *dropped = start_monitor(device);
    double joules = work(0.3, KERNEL_WATTS);
    erg_monitor_destroy(dropped);
    erg_monitor_destroy(NULL);
    joules += work(0.3, KERNEL_WATTS);
    erg_energy energy = finish_monitor(kept);
    assert_measures_above_idle(energy, joules);
}

static void each_gpu_has_its_own_figure(void **state) {
    erg_device *first = use_gpus("idle=120;idle=50,period=0.02,capability=7.0;idle=70,no_counter");
    erg_monitor *monitor = start_monitor(NULL);
    assert_int_equal(erg_monitor_device_count(monitor), 3);
    assert_ptr_equal(erg_monitor_device(monitor, 0), first);
    assert_null(erg_monitor_device(monitor, 3));
    double joules = work(1, KERNEL_WATTS);
    assert_ok(erg_monitor_stop(monitor));
    erg_energy parts[] = {read_monitor(monitor, 0), read_monitor(monitor, 1),
                          read_monitor(monitor, 2)};
    assert_measures_above_idle(parts[0], joules);
    assert_measures(parts[1], 50 * parts[1].seconds);
    assert_measures(parts[2], 70 * parts[2].seconds);
    assert_fails(erg_monitor_energy(monitor, 3, parts), ERG_ERROR_INVALID_ARGUMENT, "no device 3");
    assert_near(finish_monitor(monitor).joules, parts[0].joules + parts[1].joules + parts[2].joules,
                1e-6);
}

static void slices_of_one_board_count_once(void **state) {
    use_gpus("mig=2");
    erg_device *slices[2];
    assert_ok(erg_device_find("MIG-fa4e0000-1111-2222-3333-444444444401", &slices[0]));
    assert_ok(erg_device_find("MIG-fa4e0000-1111-2222-3333-444444444402", &slices[1]));
    erg_monitor *monitor;
    erg_monitor_options options = {sizeof options, slices, .device_count = 2};
    assert_ok(erg_monitor_start(&options, &monitor));
    erg_device_release(slices[0]);
    erg_device_release(slices[1]);
    double joules = work(0.6, KERNEL_WATTS);
    erg_energy energy = finish_monitor(monitor);
    assert_measures_above_idle(energy, joules);
    assert_warns(energy, ERG_WARNING_SHARED_SENSOR);
}

static void no_device_gives_unknown_energy(void **state) {
    setenv("FAKE_GPUS", "", 1);
    erg_monitor *monitor = start_monitor(NULL);
    assert_int_equal(erg_monitor_device_count(monitor), 0);
    erg_energy energy = finish_monitor(monitor);
    assert_true(isnan(energy.joules) && energy.seconds > 0);
    assert_int_equal(energy.method, ERG_METHOD_NONE);
    assert_warns(energy, ERG_WARNING_NO_SENSOR);
}

static void an_analysis_of_the_readings_repeats_the_report(void **state) {
    use_gpus("noise=2");
    erg_monitor *monitor;
    erg_monitor_options options = {sizeof options, .keep_readings = true};
    assert_ok(erg_monitor_start(&options, &monitor));
    assert_ok(erg_monitor_set_every_tick(monitor, true));
    work(1, KERNEL_WATTS);
    assert_ok(erg_monitor_stop(monitor));

    erg_sensor_model model = ERG_INIT(erg_sensor_model);
    erg_analysis *analysis;
    double start;
    double stop;
    size_t span;
    assert_ok(erg_monitor_get_sensor_model(monitor, 0, &model));
    assert_ok(erg_monitor_get_times(monitor, &start, &stop));
    assert_ok(erg_analysis_create(&model, &analysis));
    assert_ok(erg_analysis_add_span(analysis, NULL, start, stop, &span));
    erg_reading readings[50];
    for (size_t count = ERGI_COUNT_OF(readings); count == ERGI_COUNT_OF(readings);) {
        assert_ok(erg_monitor_take_readings(monitor, 0, readings, count, &count));
        assert_ok(erg_analysis_add_readings(analysis, readings, count));
    }
    erg_energy replayed = ERG_INIT(erg_energy);
    assert_ok(erg_analysis_span_energy(analysis, span, &replayed));
    erg_analysis_destroy(analysis);
    erg_energy live = finish_monitor(monitor);
    assert_near(replayed.joules, live.joules, 1e-6);
    assert_near(replayed.joules_error, live.joules_error, 1e-6);
}

static void bad_options_are_named(void **state) {
    erg_monitor *monitor = start_monitor(use_gpus("mig=0"));
    size_t count;
    assert_fails(erg_monitor_take_readings(monitor, 0, &(erg_reading){0}, 1, &count),
                 ERG_ERROR_INVALID_ARGUMENT, "keep_readings");
    erg_monitor_destroy(monitor);
    erg_monitor_options options = {sizeof options, .interval_seconds = -1};
    assert_fails(erg_monitor_start(&options, &monitor), ERG_ERROR_INVALID_ARGUMENT, "interval");
    options = (erg_monitor_options){sizeof options, .device_count = 1};
    assert_fails(erg_monitor_start(&options, &monitor), ERG_ERROR_INVALID_ARGUMENT, "devices");
    options.devices = (erg_device *[]){NULL};
    assert_fails(erg_monitor_start(&options, &monitor), ERG_ERROR_INVALID_ARGUMENT, "device");
}

static void power_follows_the_load_and_idle_power_does_not(void **state) {
    erg_device *device = use_gpus("mig=0");
    job unused = job_create(device, "unused", 1);
    double watts;
    warm_up(device);
    assert_ok(erg_device_power(device, &watts));
    assert_near(watts, IDLE_WATTS, 1);
    fake_board_add_load(0, erg_now(), 1e9, KERNEL_WATTS);
    pause_for(0.7);
    assert_ok(erg_kernel_power(unused.kernel, &watts));
    assert_near(watts, BUSY_WATTS, 1);
    assert_ok(erg_device_idle_power(device, &watts));
    assert_near(watts, IDLE_WATTS, 10);
    job_destroy(unused);
}

static void a_device_that_never_rests_has_no_idle_power(void **state) {
    fake_board_add_load(0, 0, 1e9, KERNEL_WATTS);
    double watts;
    assert_fails(erg_device_idle_power(use_gpus("mig=0"), &watts), ERG_ERROR_NOT_READY, "at rest");
    assert_true(isnan(watts));
}

static void a_profile_says_that_it_is_estimated(void **state) {
    erg_power_profile profile = ERG_INIT(erg_power_profile);
    assert_ok(erg_device_get_power_profile(use_gpus("uuid=GPU-0e57,limit=350"), &profile));
    assert_false(profile.measured);
    assert_near(profile.peak_watts, 350, 0);
    assert_true(0 < profile.idle_watts && profile.idle_watts < profile.active_watts &&
                profile.active_watts <= profile.peak_watts);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_has_every_figure),
        cmocka_unit_test(a_running_total_grows),
        cmocka_unit_test(stopping_again_changes_nothing),
        cmocka_unit_test(destroying_one_monitor_leaves_another_alone),
        cmocka_unit_test(each_gpu_has_its_own_figure),
        cmocka_unit_test(slices_of_one_board_count_once),
        cmocka_unit_test(no_device_gives_unknown_energy),
        cmocka_unit_test(an_analysis_of_the_readings_repeats_the_report),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(power_follows_the_load_and_idle_power_does_not),
        cmocka_unit_test(a_device_that_never_rests_has_no_idle_power),
        cmocka_unit_test(a_profile_says_that_it_is_estimated),
    };
    return RUN_APART(tests, argv);
}
