/* The estimator on a real H100 that is read once a tick, when its counter is a coarse sum. */
#include "model/recorded.h"
#include "model/statistics.h"

enum { BURSTS = 60, ADD_BURSTS = 100 };

static erg_analysis *analysis;
static struct {
    double size_ms;
    double reference_joules;
} bursts[ADD_BURSTS];

static void take_burst(const char *size, const double *n) {
    size_t id;
    assert_ok(erg_analysis_add_span(analysis, size, n[1], n[2], &id));
    assert_that(id < ADD_BURSTS, "too many bursts");
    bursts[id].size_ms = n[0];
    bursts[id].reference_joules = n[3];
}

static void take_reading(const char *text, const double *n) {
    erg_reading reading = {(erg_reading_kind)n[0], n[1], n[2], n[3]};
    assert_ok(erg_analysis_add_readings(analysis, &reading, 1));
}

static void the_samples_resolve_what_the_counter_cannot(void **state) {
    assert_ok(erg_analysis_create(&h100, &analysis));
    read_rows("tests/data/h100-bursts/bursts.csv", take_burst);
    read_rows("tests/data/h100-bursts/readings.csv", take_reading);
    double short_errors[BURSTS];
    double long_errors[BURSTS];
    size_t short_count = 0;
    size_t long_count = 0;
    size_t held = 0;
    for (size_t i = 0; i < BURSTS; i++) {
        erg_energy energy = ERG_INIT(erg_energy);
        assert_ok(erg_analysis_span_energy(analysis, i, &energy));
        double miss = fabs(energy.joules - bursts[i].reference_joules);
        held += miss <= energy.joules_error;
        if (bursts[i].size_ms == 10)
            short_errors[short_count++] = miss / bursts[i].reference_joules;
        else
            long_errors[long_count++] = miss / bursts[i].reference_joules;
        assert_int_equal(energy.method, ERG_METHOD_COUNTER);
    }
    erg_analysis_destroy(analysis);
    assert_near(ergi_median(short_errors, short_count), 0, 0.05);
    assert_near(ergi_median(long_errors, long_count), 0, 0.03);
    assert_in_range(held, 54, BURSTS);
}

static void assert_intervals_hold(const char *bursts_path, const char *readings_path) {
    assert_ok(erg_analysis_create(&h100, &analysis));
    read_rows(bursts_path, take_burst);
    read_rows(readings_path, take_reading);
    const double sizes_ms[] = {1, 2, 5, 20, 100};
    for (size_t size = 0; size < ERGI_COUNT_OF(sizes_ms); size++) {
        size_t held = 0;
        for (size_t i = 0; i < ADD_BURSTS; i++) {
            erg_energy energy = ERG_INIT(erg_energy);
            assert_ok(erg_analysis_span_energy(analysis, i, &energy));
            held += bursts[i].size_ms == sizes_ms[size] &&
                    fabs(energy.joules - bursts[i].reference_joules) <= energy.joules_error;
        }
        assert_that(held >= 18, "%zu of 20 hold at %g ms", held, sizes_ms[size]);
    }
    erg_analysis_destroy(analysis);
}

static void an_h200s_intervals_hold_at_every_length(void **state) {
    assert_intervals_hold("tests/data/h200-add-bursts/bursts.csv",
                          "tests/data/h200-add-bursts/readings.csv");
}

static void intervals_hold_where_work_fills_only_part_of_its_region(void **state) {
    assert_intervals_hold("tests/data/h100-add-bursts/bursts.csv",
                          "tests/data/h100-add-bursts/readings.csv");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_samples_resolve_what_the_counter_cannot),
        cmocka_unit_test(an_h200s_intervals_hold_at_every_length),
        cmocka_unit_test(intervals_hold_where_work_fills_only_part_of_its_region),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
