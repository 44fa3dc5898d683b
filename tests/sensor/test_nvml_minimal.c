/* The NVML back end, on a library with the required symbols only. */
#include "found.h"

static void the_board_is_listed_and_the_rest_is_unknown(void **state) {
    ergi_sensor *sensor = discover_one("nvml");
    assert_string_equal(sensor->id.name, "NVIDIA GPU");
    assert_pci(sensor, "0000:10:00.0");
    assert_contains(sensor->unreadable_reason, "update the driver");
    assert_true(isnan(state_of(sensor).temperature_celsius));
    assert_int_equal(state_of(sensor).throttled, -1);
    size_t count;
    assert_status(sensor->ops->list_processes(sensor, NULL, 0, &count), ERG_ERROR_UNSUPPORTED);
    assert_ok(sensor->ops->list_partitions(sensor, NULL, 0, &count));
    assert_int_equal(count, 0);
}

int main(void) {
    unsetenv("FAKE_GPUS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_board_is_listed_and_the_rest_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, forget_found);
}
