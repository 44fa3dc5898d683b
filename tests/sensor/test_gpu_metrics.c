#include "metrics_table.h"
#include "sensor/gpu_metrics.h"
#include "support/test.h"

static ergi_gpu_metrics parse(metrics_table table) {
    return ergi_gpu_metrics_parse(table.bytes, sizeof table);
}

static void reads_every_instinct_version(void **state) {
    for (uint8_t content = 3; content <= 9; content++) {
        ergi_gpu_metrics metrics = parse(metrics_table_of(content, 550, 123456789.5));
        assert_near(metrics.socket_watts, 550, 0);
        assert_near(metrics.joules, 123456789.5, 0);
        assert_int_equal(metrics.states_energy_unit, content >= 4);
        assert_false(metrics.is_apu);
    }
}

static void what_is_unfilled_or_unknown_is_no_number(void **state) {
    assert_true(isnan(parse(metrics_table_of(7, 0xffff, 1)).socket_watts));
    assert_true(isnan(parse(metrics_table_of(7, 550, 0)).joules));
    assert_true(isnan(parse(metrics_table_of(10, 550, 1)).joules));
    metrics_table table = metrics_table_of(7, 550, 1);
    table.header.size = offsetof(metrics_table, v7.energy) + 7;
    assert_true(isnan(parse(table).joules));
}

/* Each copy has its exact size, so that a sanitizer sees a read beyond it. */
static ergi_gpu_metrics parse_start(const metrics_table *table, size_t length) {
    uint8_t *copy = malloc(length);
    assert_that(copy, "out of memory");
    memcpy(copy, table->bytes, length);
    ergi_gpu_metrics metrics = ergi_gpu_metrics_parse(copy, length);
    free(copy);
    return metrics;
}

static void a_cut_or_damaged_table_is_read_within_its_bounds(void **state) {
    unsigned seed = 1;
    for (uint8_t content = 3; content <= 9; content++) {
        for (size_t length = 1; length <= sizeof(metrics_table); length++) {
            metrics_table table = metrics_table_of(content, 550, 1000);
            double joules = parse_start(&table, length).joules;
            assert_true(isnan(joules) || joules == 1000);
            for (int damage = 0; damage < 50; damage++) {
                table.bytes[4 + (size_t)rand_r(&seed) % 60] = (uint8_t)rand_r(&seed);
                assert_false(parse_start(&table, length).joules <= 0);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_instinct_version),
        cmocka_unit_test(what_is_unfilled_or_unknown_is_no_number),
        cmocka_unit_test(a_cut_or_damaged_table_is_read_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
