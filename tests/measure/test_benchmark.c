/* Benchmarks, on the fake NVML and CUDA. */
#include "measure/calibration_store.h"
#include "measure/live.h"
#include "model/calibration_file.h"

#include <gpuerg_private.h>

#include <limits.h>
#include <unistd.h>

typedef struct {
    erg_energy energy;
    erg_benchmark_stats stats;
} outcome;

static outcome benchmark(erg_device *device, double seconds, erg_benchmark_options options,
                         erg_status expected) {
    job loop = job_create(device, "loop", seconds);
    outcome found = {ERG_INIT(erg_energy), ERG_INIT(erg_benchmark_stats)};
    options.size = sizeof options;
    options.queue = options.min_seconds > 0 ? loop.queue : NULL;
    assert_status(erg_benchmark(loop.kernel, &one_thread, &options, &found.energy, &found.stats),
                  expected);
    job_destroy(loop);
    return found;
}

static const erg_benchmark_options brief = {.precision = 0.05, .max_seconds = 3};

static void a_kernel_gives_its_energy_per_launch(void **state) {
    outcome found = benchmark(use_gpus("noise=1"), 0.00036, brief, ERG_OK);
    assert_measures_above_idle(found.energy, 0.00036 * KERNEL_WATTS);
    assert_near(found.stats.min_seconds, 0.00036, 1e-5);
    assert_true(found.stats.max_seconds >= found.energy.seconds);
    assert_true(found.stats.batch_launches > 1 && found.stats.launches > 100);
    assert_int_equal(found.energy.method, ERG_METHOD_COUNTER);
    assert_int_equal(found.energy.warnings & ~(uint32_t)ERG_WARNING_IMPRECISE, 0);
}

static void a_kernel_longer_than_a_tick_is_not_batched(void **state) {
    outcome found = benchmark(use_gpus("mig=0"), 0.25, brief, ERG_OK);
    assert_measures_above_idle(found.energy, 0.25 * KERNEL_WATTS);
    assert_int_equal(found.stats.batch_launches, 1);
}

static void a_drain_too_faint_to_find_is_in_the_error(void **state) {
    erg_device *device = use_gpus("capability=8.9,idle=120,drain=0.0005");
    erg_energy energy =
        benchmark(device, 0.005, (erg_benchmark_options){.min_seconds = 3}, ERG_OK).energy;
    assert_near(energy.joules, (120 + KERNEL_WATTS) * energy.seconds, energy.joules_error);
    assert_near(energy.joules_error, 0, 0.04 * energy.joules);
}

static void the_least_times_are_kept(void **state) {
    erg_benchmark_options options = {.precision = 0.5, .min_seconds = 1, .warmup_seconds = 0.5};
    outcome found = benchmark(use_gpus("mig=0"), 0.005, options, ERG_OK);
    assert_true(found.stats.measuring_seconds >= 1 && found.stats.warmup_seconds >= 0.5);
    assert_measures_above_idle(found.energy, 0.005 * KERNEL_WATTS);
}

static void a_precision_out_of_reach_ends_at_the_limit(void **state) {
    erg_benchmark_options options = {.precision = 1e-9, .max_seconds = 0.6, .warmup_seconds = 0.1};
    outcome found = benchmark(use_gpus("noise=5"), 0.005, options, ERG_OK);
    assert_warns(found.energy, ERG_WARNING_IMPRECISE);
    assert_true(found.stats.measuring_seconds >= 0.6 && found.stats.measuring_seconds < 5);
}

static bool stop_at_once(const erg_energy *so_far, const erg_benchmark_stats *stats, void *user) {
    return false;
}

static bool stop_at_a_figure(const erg_energy *so_far, const erg_benchmark_stats *stats,
                             void *joules) {
    *(double *)joules = so_far->joules;
    return isnan(so_far->joules);
}

static void cancelling_keeps_the_figures_so_far(void **state) {
    erg_device *device = use_gpus("noise=5");
    erg_benchmark_options options = {.warmup_seconds = 60, .progress = stop_at_once};
    benchmark(device, 0.005, options, ERG_ERROR_CANCELLED);
    double joules = NAN;
    options =
        (erg_benchmark_options){.precision = 1e-9, .progress = stop_at_a_figure, .user = &joules};
    outcome found = benchmark(device, 0.005, options, ERG_OK);
    assert_near(found.energy.joules, joules, 0);
    assert_warns(found.energy, ERG_WARNING_IMPRECISE);
}

static void a_calibration_gives_the_idle_power_of_a_device_that_never_rested(void **state) {
    erg_device *device = use_gpus("driver=1.%d", (int)getpid());
    fake_board_add_load(0, erg_now() - 10, erg_now() + 200, 250);
    assert_true(isnan(benchmark(device, 0.005, brief, ERG_OK).energy.idle_watts));
    erg_calibration calibration = ergi_unknown_calibration();
    calibration.idle_watts = 118;
    char path[PATH_MAX];
    assert_ok(erg_calibration_path(device, path, sizeof path));
    assert_ok(ergi_calibration_store(device, &calibration));
    erg_energy energy = benchmark(device, 0.005, brief, ERG_OK).energy;
    unlink(path);
    assert_near(energy.idle_watts, 118, 0);
    assert_near(energy.dynamic_joules, energy.joules - 118 * energy.seconds, 1e-9);
}

static void heat_is_named_at_any_power(void **state) {
    outcome found = benchmark(use_gpus("throttle=32,pids=self"), 0.005, brief, ERG_OK);
    assert_warns(found.energy, ERG_WARNING_THROTTLED);
    assert_false(found.energy.warnings & ERG_WARNING_OTHER_PROCESS);
    char text[256];
    erg_warning_describe(ERG_WARNING_THROTTLED, &found.energy, text, sizeof text);
    assert_contains(text, "for 100% of the time");
}

static void a_power_limit_that_only_trims_peaks_is_not_named(void **state) {
    outcome found = benchmark(use_gpus("throttle=4"), 0.005, brief, ERG_OK);
    assert_false(found.energy.warnings & ERG_WARNING_THROTTLED);
}

/* Under a limit of 340 W, a kernel of 420 W is always held down. */
static void assert_sustained(const char *limiter) {
    erg_device *device = use_gpus("limit=340,throttle=4,noise=1,%s", limiter);
    double joules = 340 * 0.002 * pow(KERNEL_WATTS / (340.0 - IDLE_WATTS), 0.38);
    const erg_benchmark_options usual = {0};
    const erg_benchmark_options as_the_tuner = {.warmup_seconds = 0.06, .max_seconds = 0.4};
    for (int i = 0; i < 6; i++) {
        pause_for(i % 3 ? 0 : 1);
        outcome found = benchmark(device, 0.002, i % 2 ? as_the_tuner : usual, ERG_OK);
        assert_near(found.energy.joules, joules, 0.02 * joules);
        assert_measures(found.energy, joules);
        assert_warns(found.energy, ERG_WARNING_THROTTLED);
        assert_true(found.stats.warmup_seconds + found.stats.measuring_seconds < 6);
    }
}

static void work_over_the_limit_gives_its_sustained_figure(void **state) {
    assert_sustained("limiter=1.2");
}

static void a_limiter_that_swings_is_measured_over_its_cycles(void **state) {
    assert_sustained("limiter=0.7,limiter_swing=0.2");
}

static bool stop_early(const erg_energy *so_far, const erg_benchmark_stats *stats, void *user) {
    return stats->measuring_seconds < 0.5;
}

static void a_figure_from_before_the_limiter_acts_admits_it(void **state) {
    erg_benchmark_options options = {.progress = stop_early};
    outcome found = benchmark(use_gpus("limit=380,limiter=60"), 0.002, options, ERG_OK);
    assert_warns(found.energy, ERG_WARNING_IMPRECISE);
    assert_true(found.energy.joules - found.energy.joules_error < 381 * found.energy.seconds);
}

static erg_status work_and_rest(void *period) {
    double start = erg_now();
    fake_board_add_load(0, start, start + 0.4 * *(double *)period, KERNEL_WATTS);
    ergi_sleep_until(start + *(double *)period);
    return ERG_OK;
}

static void work_that_beats_with_a_partial_sensor_is_seen_in_every_phase(void **state) {
    erg_device *device = use_gpus(
        "name=NVIDIA A100-PCIE-40GB,capability=8.0,no_counter,no_samples,period=0.101,noise=1");
    const double ticks[] = {1, 0.5, 1.01, 2, 0.1, 0.25, 0.67};
    int misses = 0;
    for (size_t i = 0; i < ERGI_COUNT_OF(ticks); i++) {
        double period = 0.101 * ticks[i];
        erg_work work = {sizeof work, .submit = work_and_rest, .user = &period};
        erg_energy energy = ERG_INIT(erg_energy);
        assert_ok(erg_benchmark_work(device, &work, NULL, &energy, NULL));
        double joules = (IDLE_WATTS + 0.4 * KERNEL_WATTS) * period;
        assert_near(energy.joules, joules, fmin(0.03 * joules, 2 * energy.joules_error));
        misses += fabs(energy.joules - joules) > energy.joules_error;
    }
    /* The sensor is noisy, and these are 95% intervals. */
    assert_in_range(misses, 0, 1);
}

static void a_steady_kernel_on_a_partial_sensor_is_not_charged_for_the_pauses(void **state) {
    erg_device *device =
        use_gpus("name=NVIDIA A100-PCIE-40GB,capability=8.0,no_counter,no_samples");
    outcome found = benchmark(device, 0.05, brief, ERG_OK);
    assert_near(found.energy.joules, 0.05 * BUSY_WATTS, 0.0005 * BUSY_WATTS);
}

static void another_process_is_named(void **state) {
    outcome found = benchmark(use_gpus("pids=self+%d", (int)getppid()), 0.005, brief, ERG_OK);
    assert_warns(found.energy, ERG_WARNING_OTHER_PROCESS);
}

static void a_dead_sensor_ends_the_benchmark(void **state) {
    double dies_at = erg_now() + 1;
    erg_device *device = use_gpus("fail_from=@%f", dies_at);
    job_destroy(job_create(device, "early", 1));
    ergi_sleep_until(dies_at);
    outcome found = benchmark(device, 0.005, (erg_benchmark_options){.max_seconds = 0.2}, ERG_OK);
    assert_true(isnan(found.energy.joules) && found.energy.seconds > 0.0049);
    assert_warns(found.energy, ERG_WARNING_SENSOR_GAP);
}

static void bad_options_are_named(void **state) {
    erg_device *device = use_gpus("mig=0");
    benchmark(device, 1, (erg_benchmark_options){.precision = -1}, ERG_ERROR_INVALID_ARGUMENT);
    assert_contains(erg_last_error(), "negative");
    benchmark(device, 1, (erg_benchmark_options){.min_seconds = 2, .max_seconds = 1},
              ERG_ERROR_INVALID_ARGUMENT);
    assert_contains(erg_last_error(), "time limit");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_gives_its_energy_per_launch),
        cmocka_unit_test(a_kernel_longer_than_a_tick_is_not_batched),
        cmocka_unit_test(a_drain_too_faint_to_find_is_in_the_error),
        cmocka_unit_test(the_least_times_are_kept),
        cmocka_unit_test(a_precision_out_of_reach_ends_at_the_limit),
        cmocka_unit_test(cancelling_keeps_the_figures_so_far),
        cmocka_unit_test(a_calibration_gives_the_idle_power_of_a_device_that_never_rested),
        cmocka_unit_test(heat_is_named_at_any_power),
        cmocka_unit_test(a_power_limit_that_only_trims_peaks_is_not_named),
        cmocka_unit_test(work_over_the_limit_gives_its_sustained_figure),
        cmocka_unit_test(a_figure_from_before_the_limiter_acts_admits_it),
        cmocka_unit_test(a_limiter_that_swings_is_measured_over_its_cycles),
        cmocka_unit_test(work_that_beats_with_a_partial_sensor_is_seen_in_every_phase),
        cmocka_unit_test(a_steady_kernel_on_a_partial_sensor_is_not_charged_for_the_pauses),
        cmocka_unit_test(another_process_is_named),
        cmocka_unit_test(a_dead_sensor_ends_the_benchmark),
        cmocka_unit_test(bad_options_are_named),
    };
    return RUN_APART(tests, argv);
}
