/* Captures of real machines, from the LACT and Prometheus procfs projects, where they lie beside
 * the checkout. */
#include "found.h"
#include "sensor/gpu_metrics.h"
#include "sensor/sysfs.h"

#include <stdio.h>
#include <unistd.h>

#define CAPTURES "../shared/sysfs"

static void use_capture(const char *capture) {
    char root[128];
    snprintf(root, sizeof root, CAPTURES "/%s", capture);
    setenv("GPUERG_SYSFS_ROOT", root, 1);
}

static void assert_limit(ergi_sensor *sensor, double watts) {
    double limits[] = {sensor->model.power_limit_watts, state_of(sensor).power_limit_watts};
    for (size_t i = 0; i < ERGI_COUNT_OF(limits); i++)
        assert_true(isnan(watts) ? isnan(limits[i]) : limits[i] == watts);
}

static void amd_cards(void **state) {
    static const struct {
        const char *capture, *pci;
        double watts, limit;
        int64_t memory, free;
        bool is_apu;
    } cards[] = {
        {"amd-rx580", "0000:09:00.0", 41.045, 155, 4294967296, 3758096384, false},
        {"amd-rx6900xt", "0000:0c:00.0", 36, 289, 17163091968, 16494817280, false},
        {"amd-rx9070", "0000:03:00.0", 49, 200, -1, -1, false},
        {"amd-phoenix", "0000:64:00.0", 3.103, NAN, 4294967296, 3022073856, true},
        {"amd-strixpoint", "0000:c1:00.0", 9.087, NAN, 536870912, 22290432, true},
        {"amd-vangogh", "0000:04:00.0", 3.218, 15, -1, -1, true},
    };
    for (size_t i = 0; i < ERGI_COUNT_OF(cards); i++) {
        use_capture(cards[i].capture);
        ergi_sensor *sensor = discover_one("amdgpu");
        assert_int_equal(sensor->id.vendor, ERG_VENDOR_AMD);
        assert_pci(sensor, cards[i].pci);
        assert_false(sensor->model.has_counter);
        assert_near(watts_of(sensor), cards[i].watts, 0);
        assert_limit(sensor, cards[i].limit);
        assert_int_equal(state_of(sensor).memory_total_bytes, cards[i].memory);
        assert_int_equal(state_of(sensor).memory_free_bytes, cards[i].free);
        assert_int_equal(sensor->model.warnings, cards[i].is_apu ? ERG_WARNING_INCLUDES_CPU : 0);
    }
}

static ergi_gpu_metrics metrics_of(const char *card) {
    ergi_path device = {CAPTURES};
    device = ergi_path_join(&device, card);
    uint8_t bytes[4096];
    size_t length;
    assert_ok(ergi_sysfs_read(&device, "device/gpu_metrics", bytes, sizeof bytes, &length));
    return ergi_gpu_metrics_parse(bytes, length);
}

static void amd_metrics(void **state) {
    assert_near(metrics_of("amd-rx6900xt/class/drm/card0").socket_watts, 36, 0);
    assert_near(metrics_of("amd-rx6900xt/class/drm/card0").joules, 269.95, 0.005);
    assert_near(metrics_of("amd-rx9070/class/drm/card1").socket_watts, 49, 0);
    assert_true(isnan(metrics_of("amd-rx9070/class/drm/card1").joules));
    assert_near(metrics_of("amd-phoenix/class/drm/card1").socket_watts, 3.401, 0);
    assert_near(metrics_of("amd-strixpoint/class/drm/card1").socket_watts, 9.839, 0);
}

static void intel_cards(void **state) {
    static const struct {
        const char *capture, *driver, *pci;
        double joules, limit;
    } cards[] = {
        {"intel-a380-i915", "i915", "0000:0b:00.0", 25637.161804, 55},
        {"intel-b580", "xe", "0000:09:00.0", 11031.745544, 190},
        {"intel-b580-6.16", "xe", "0000:0b:00.0", 29523.753173, NAN},
    };
    for (size_t i = 0; i < ERGI_COUNT_OF(cards); i++) {
        use_capture(cards[i].capture);
        ergi_sensor *sensor = discover_one("i915/xe");
        assert_int_equal(sensor->id.vendor, ERG_VENDOR_INTEL);
        assert_string_equal(sensor->name, cards[i].driver);
        assert_pci(sensor, cards[i].pci);
        assert_near(joules_of(sensor), cards[i].joules, 0);
        assert_limit(sensor, cards[i].limit);
    }
}

static void a_processor(void **state) {
    use_capture("rapl-procfs");
    ergi_sensor *sensor = discover_one("rapl");
    assert_near(joules_of(sensor), 240422.366267, 0);
    assert_near(sensor->model.counter_wrap_joules, 262143.328850, 0);
    assert_limit(sensor, 95);
}

int main(void) {
    if (access(CAPTURES, R_OK) != 0)
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amd_cards),
        cmocka_unit_test(amd_metrics),
        cmocka_unit_test(intel_cards),
        cmocka_unit_test(a_processor),
    };
    return cmocka_run_group_tests(tests, NULL, forget_found);
}
