#include "support/test.h"

static double plain(double occupancy, double peak, double intensity) {
    double bandwidth;
    assert_ok(erg_bandwidth_plain(occupancy, peak, intensity, &bandwidth));
    return bandwidth;
}

/* A memory that is busy with a million bytes at once. */
static erg_memory_traffic traffic_of(double threads, double intensity) {
    return (erg_memory_traffic){.size = sizeof(erg_memory_traffic),
                                .peak_bytes_per_second = 2e12,
                                .latency_seconds = 500e-9,
                                .threads = threads,
                                .bytes_per_thread = 8,
                                .intensity = intensity};
}

static double hiding(double threads, double intensity) {
    erg_memory_traffic traffic = traffic_of(threads, intensity);
    double bandwidth;
    assert_ok(erg_bandwidth_latency_hiding(&traffic, &bandwidth));
    return bandwidth;
}

static void the_plain_model_is_a_clamped_product(void **state) {
    assert_near(plain(0.5, 500, 0.8), 200, 1e-9);
    assert_near(plain(2, 500, 3), 500, 0);
    assert_near(plain(-1, 500, -1), 0, 0);
}

static void latency_hiding_runs_from_littles_law_to_the_peak(void **state) {
    assert_near(hiding(0, 1), 0, 0);
    assert_near(hiding(100, 1) / (100 * 8 / 500e-9), 1, 0.001);
    assert_near(hiding(125000, 1) / 2e12, 0.632, 0.001);
    assert_near(hiding(1e7, 1), 2e12, 1);
    assert_near(hiding(2000, 0.5), hiding(1000, 1), 1);
}

static void bad_numbers_are_named(void **state) {
    double bandwidth;
    assert_fails(erg_bandwidth_plain(NAN, 1, 1, &bandwidth), ERG_ERROR_INVALID_ARGUMENT,
                 "occupancy");
    assert_fails(erg_bandwidth_plain(1, -1, 1, &bandwidth), ERG_ERROR_INVALID_ARGUMENT, "peak");
    erg_memory_traffic traffic = traffic_of(1, 1);
    traffic.latency_seconds = 0;
    assert_fails(erg_bandwidth_latency_hiding(&traffic, &bandwidth), ERG_ERROR_INVALID_ARGUMENT,
                 "latency");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_plain_model_is_a_clamped_product),
        cmocka_unit_test(latency_hiding_runs_from_littles_law_to_the_peak),
        cmocka_unit_test(bad_numbers_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
