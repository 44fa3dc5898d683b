/* The NVML back end on the machine's first board, where it has a counter and samples. */
#include "base/clock.h"
#include "found.h"

static void the_counter_and_the_samples_agree(void **state) {
    ergi_sensor *sensor = found.items[0];
    erg_reading samples[512];
    size_t count;
    assert_ok(sensor->ops->read_history(sensor, true, samples, ERGI_COUNT_OF(samples), &count));
    print_message("%zu samples were kept\n", count);
    double joules = -joules_of(sensor);
    double start = erg_now();
    ergi_sleep_until(start + 2);
    joules += joules_of(sensor);
    double end = erg_now();
    assert_ok(sensor->ops->read_history(sensor, false, samples, ERGI_COUNT_OF(samples), &count));
    assert_that(count >= 10, "only %zu samples came in 2 s", count);
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += samples[i].value / (double)count;
    print_message("counter %.1f W; %zu samples from %+.3f s to %+.3f s, %.1f W; now %.1f W\n",
                  joules / (end - start), count, samples[0].start - start,
                  samples[count - 1].start - end, mean, watts_of(sensor));
    assert_near(samples[count - 1].start, end, 0.5);
    assert_near(joules / (end - start), mean, 0.2 * mean);
}

static void the_board_describes_itself(void **state) {
    ergi_sensor *sensor = found.items[0];
    erg_device_state now = state_of(sensor);
    size_t processes;
    size_t slices;
    assert_ok(sensor->ops->list_processes(sensor, NULL, 0, &processes));
    assert_ok(sensor->ops->list_partitions(sensor, NULL, 0, &slices));
    print_message("%s, driver %s: %.0f C, %.0f Hz, utilisation %.2f, limit %.0f W, throttled %d, "
                  "%zu processes, %zu slices\n",
                  sensor->id.name, sensor->id.driver_version, now.temperature_celsius,
                  now.core_clock_hertz, now.utilization, now.power_limit_watts, now.throttled,
                  processes, slices);
    assert_near(now.temperature_celsius, 55, 55);
    assert_true(now.memory_total_bytes >= now.memory_free_bytes);
    assert_int_not_equal(now.throttled, -1);
}

int main(void) {
    double start = erg_now();
    erg_status status = discover("nvml");
    print_message("discovery took %.3f s: %zu boards. %s\n", erg_now() - start, found.count,
                  status == ERG_OK ? "" : erg_last_error());
    if (found.count == 0 || !found.items[0]->model.has_counter ||
        !found.items[0]->model.has_history)
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counter_and_the_samples_agree),
        cmocka_unit_test(the_board_describes_itself),
    };
    return cmocka_run_group_tests(tests, NULL, forget_found);
}
