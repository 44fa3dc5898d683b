/* What a stored calibration changes, on the fake drivers. */
#include "base/files.h"
#include "measure/meter.h"
#include "support/test.h"

#include <gpuerg_private.h>

#include <dlfcn.h>

static erg_device *device;
static char path[PATH_MAX];
static erg_calibration loaded = {.size = sizeof loaded};

static void start(const char *gpus) {
    erg_device_release(device);
    erg_shutdown();
    setenv("FAKE_GPUS", gpus, 1);
    assert_ok(erg_device_find("GPU-fa4e0000", &device));
}

static void start_with_sample(const char *gpus) {
    start(gpus);
    char *text;
    size_t bytes;
    assert_ok(erg_calibration_path(device, path, sizeof path));
    assert_ok(ergi_file_read("tests/calibration/version_1.txt", &text, &bytes));
    assert_ok(erg_cache_replace(path, text, bytes));
    free(text);
}

static erg_power_profile profile(void) {
    erg_power_profile found = ERG_INIT(erg_power_profile);
    assert_ok(erg_device_get_power_profile(device, &found));
    return found;
}

static void the_profile_and_the_sampler_use_it_without_cuda(void **state) {
    start_with_sample("idle=120");
    assert_true(profile().measured);
    assert_near(profile().idle_watts, 122.5, 0);
    assert_near(profile().active_watts, 505.25, 0);
    assert_near(profile().peak_watts, 530, 0);
    ergi_meter *meter;
    assert_ok(ergi_meter_of(device, &meter));
    assert_near(meter->sampler.ledger.timeline.model.counter_lag_seconds, 0.04, 0);
    assert_near(meter->sampler.ledger.timeline.model.power_lag_seconds, 0.0132, 0);
    assert_null(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
}

static void it_holds_for_one_driver_and_power_limit(void **state) {
    start_with_sample("idle=120");
    start("driver=590.1");
    assert_fails(erg_calibration_load(device, &loaded), ERG_ERROR_NOT_FOUND, "gpuerg calibrate");
    start("limit=400");
    assert_fails(erg_calibration_load(device, &loaded), ERG_ERROR_NOT_READY, "now 400 W");
    assert_true(isnan(loaded.idle_watts));
    assert_false(profile().measured);
    assert_near(profile().peak_watts, 400, 0);
    start_with_sample("driver=590.2");
    assert_fails(erg_calibration_load(device, &loaded), ERG_ERROR_IO, "another device");
}

static void a_device_that_lost_its_sensor_models_from_it(void **state) {
    start_with_sample("no_sensor");
    erg_span *span;
    erg_energy energy = ERG_INIT(erg_energy);
    assert_ok(erg_region_begin(device, "work", &span));
    assert_ok(erg_region_end(span));
    assert_ok(erg_span_energy(span, &energy));
    erg_span_release(span);
    assert_int_equal(energy.method, ERG_METHOD_MODELLED);
    assert_near(energy.mean_watts, 505.25, 0);
    assert_fails(erg_calibrate(device, NULL, &loaded), ERG_ERROR_NO_SENSOR, "is kept");
}

static bool refuse(const char *stage, void *user) {
    return false;
}

static void a_cancelled_calibration_stores_nothing(void **state) {
    start_with_sample("idle=120");
    erg_calibration_options options = {.size = sizeof options, .progress = refuse};
    assert_status(erg_calibrate(device, &options, &loaded), ERG_ERROR_CANCELLED);
    assert_true(isnan(loaded.unix_seconds));
    assert_near(profile().idle_watts, 122.5, 0);
}

static void assert_ranking(erg_bound bound, const char *expected) {
    erg_device *devices[8];
    size_t count;
    assert_ok(erg_device_rank(bound, devices, ERGI_COUNT_OF(devices), &count));
    char initials[ERGI_COUNT_OF(devices) + 1] = "";
    for (size_t i = 0; i < count; i++) {
        erg_device_identity identity = ERG_INIT(erg_device_identity);
        assert_ok(erg_device_get_identity(devices[i], &identity));
        initials[i] = identity.name[0];
        erg_device_release(devices[i]);
    }
    assert_string_equal(initials, expected);
}

static void estimates_match_the_data_sheets(void **state) {
    start("name=H100,driver=1;name=T4,capability=7.5,sms=40,sm_mhz=1590,limit=70,memory_mhz=5001,"
          "bus_bits=256;name=Unlimited,limit=0");
    erg_efficiency found = ERG_INIT(erg_efficiency);
    assert_ok(erg_device_get_efficiency(device, ERG_BOUND_MEMORY, &found));
    assert_near(found.work_per_second, 3.35e12, 0.01e12);
    assert_ok(erg_device_get_efficiency(device, ERG_BOUND_COMPUTE, &found));
    assert_near(found.work_per_second, 67e12, 0.5e12);
    erg_device *best;
    assert_ok(erg_device_most_efficient(ERG_BOUND_COMPUTE, &best, &found));
    erg_device_release(best);
    assert_int_equal(found.basis, ERG_EFFICIENCY_ESTIMATED);
    assert_near(found.work_per_joule, 8.1e12 / 70, 1e9);
    assert_ranking(ERG_BOUND_COMPUTE, "THU");
    assert_ranking(ERG_BOUND_MEMORY, "HTU");
    assert_fails(erg_device_most_efficient(7, &best, NULL), ERG_ERROR_INVALID_ARGUMENT, "bound");
}

/* The sample has 125 GFLOP/J, and the others' peak is 66.9 TFLOP/s. */
static void an_estimate_must_double_a_measured_figure(void **state) {
    start_with_sample("name=Measured;name=Higher,limit=300;name=Double,limit=250;name=Lower");
    assert_ranking(ERG_BOUND_COMPUTE, "DMHL");
}

static void a_sliced_board_is_ranked_by_its_slices(void **state) {
    start("mig=2,driver=1");
    erg_device *best;
    assert_ok(erg_device_most_efficient(ERG_BOUND_COMPUTE, &best, NULL));
    assert_ptr_not_equal(best, device);
    assert_ptr_equal(erg_device_board(best), device);
    erg_device_release(best);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_profile_and_the_sampler_use_it_without_cuda),
        cmocka_unit_test(it_holds_for_one_driver_and_power_limit),
        cmocka_unit_test(a_device_that_lost_its_sensor_models_from_it),
        cmocka_unit_test(a_cancelled_calibration_stores_nothing),
        cmocka_unit_test(estimates_match_the_data_sheets),
        cmocka_unit_test(an_estimate_must_double_a_measured_figure),
        cmocka_unit_test(a_sliced_board_is_ranked_by_its_slices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
