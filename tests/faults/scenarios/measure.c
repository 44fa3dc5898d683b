/* Spans, budgets, benchmarks and calibration. The board draws the same power throughout, so the
 * truth does not depend on which launches a fault has left out. */
#include "scenario.h"

#include "fakes/board/board.h"

#include <gpuerg_private.h>

#include <limits.h>

static double board_watts(void) {
    return fake_board_number(0, "idle", 0);
}

static void expect_launches(const char *what, const erg_energy *energy, int launches) {
    expect_joules(what, energy, board_watts() * energy->seconds);
    if (!is_flagged(energy) &&
        energy->seconds < 0.99 * launches * fake_board_number(0, "kernel_seconds", 0))
        printf("wrong %s: %d launches in %g s\n", what, launches, energy->seconds);
}

static void resolve(const char *what, erg_span *span) {
    erg_energy energy = ERG_INIT(erg_energy);
    if (span && OK(erg_span_energy(span, &energy)))
        expect_launches(what, &energy, 1);
    erg_span_release(span);
}

/* NULL unless it holds a launch. */
static erg_span *region_around_launch(const workbench *bench, bool is_on_queue) {
    erg_span *span;
    if (is_on_queue ? !OK(erg_region_begin_on(bench->queue, "queued", &span))
                    : !OK(erg_region_begin(bench->device, "host", &span)))
        return NULL;
    bool has_launch = OK(erg_launch(is_on_queue ? bench->queue : NULL, bench->kernel, &one_block));
    OK(erg_region_set_work(span, 1, "launch"));
    /* Lets the tracker meet the span while it is open. */
    erg_label_energy(bench->device, is_on_queue ? "queued" : "host", &ERG_INIT(erg_energy), NULL);
    if (OK(erg_region_end(span)) && has_launch)
        return span;
    erg_span_release(span);
    return NULL;
}

/* Spans that were released unseen have only their label's total to tell of a loss. */
static void total_launches(const workbench *bench) {
    int launches = 0;
    for (erg_span *span; launches < 3; launches++) {
        if (!OK(erg_launch_span(bench->queue, bench->kernel, &one_block, &span)))
            break;
        erg_span_release(span);
    }
    erg_energy total = ERG_INIT(erg_energy);
    int64_t spans;
    if (launches && OK(erg_label_energy(bench->device, "reverse", &total, &spans))) {
        expect_launches("label", &total, launches);
        EXPECT(spans == launches || is_flagged(&total));
    }
    size_t labels;
    OK(erg_label_list(bench->device, NULL, 0, &labels));
}

static void read_power(const workbench *bench) {
    double watts;
    if (OK(erg_kernel_power(bench->kernel, &watts)))
        EXPECT(fabs(watts - board_watts()) < 2);
    if (OK(erg_device_idle_power(bench->device, &watts)))
        EXPECT(fabs(watts - board_watts()) < 2);
}

void spans_scenario(void) {
    workbench bench;
    if (workbench_open(&bench, ERG_FRAMEWORK_CUDA)) {
        read_power(&bench);
        erg_span *queued = region_around_launch(&bench, true);
        erg_span *host = region_around_launch(&bench, false);
        total_launches(&bench);
        resolve("region on a queue", queued);
        resolve("region on the host", host);
    }
    workbench_close(&bench);
}

static void spend(const workbench *bench, erg_budget *budget, double allowed) {
    double start = erg_now(), left;
    erg_energy energy = ERG_INIT(erg_energy);
    if (OK(erg_budget_check(budget, 1)) &&
        OK(erg_budget_launch(budget, bench->queue, bench->kernel, &one_block, &energy)))
        expect_launches("launch on a budget", &energy, 1);
    OK(erg_budget_launch(budget, bench->queue, bench->kernel, &one_block, NULL));
    double seconds = erg_now() - start;
    OK(erg_budget_poll(budget, &(double){0}));
    OK(erg_budget_stop(budget));
    if (OK(erg_budget_left(budget, &left, &energy)) && !is_flagged(&energy))
        EXPECT(allowed - left >= 0.9 * board_watts() * seconds);
}

void budgets_scenario(void) {
    const double allowed = 1e6;
    workbench bench;
    if (workbench_open(&bench, ERG_FRAMEWORK_CUDA)) {
        erg_energy energy = ERG_INIT(erg_energy);
        if (OK(erg_launch_energy(NULL, bench.kernel, &one_block, &energy)))
            expect_launches("launch", &energy, 1);
        double predicted;
        if (OK(erg_launch_predict(bench.kernel, &one_block, &predicted)))
            EXPECT(isnan(predicted) || predicted == energy.joules);
        if (OK(erg_launch_within(NULL, bench.kernel, &one_block, allowed, &energy)))
            expect_launches("launch within", &energy, 1);
        erg_budget *budget;
        if (OK(erg_budget_start(allowed, NULL, &budget))) {
            spend(&bench, budget, allowed);
            erg_budget_destroy(budget);
        }
    }
    workbench_close(&bench);
}

static erg_status launch(void *user) {
    const workbench *bench = user;
    return erg_launch(bench->queue, bench->kernel, &one_block);
}

void benchmark_scenario(void) {
    workbench bench;
    if (workbench_open(&bench, ERG_FRAMEWORK_CUDA)) {
        erg_benchmark_options options = {
            .size = sizeof options, .max_seconds = 0.1, .queue = bench.queue};
        erg_work work = {.size = sizeof work, .submit = launch, .user = &bench};
        erg_energy energy = ERG_INIT(erg_energy);
        if (OK(erg_benchmark(bench.kernel, &one_block, &options, &energy, NULL)))
            expect_launches("benchmark", &energy, 1);
        if (OK(erg_benchmark_work(bench.device, &work, &options, &energy, NULL)))
            expect_launches("benchmark of work", &energy, 1);
    }
    workbench_close(&bench);
}

static void expect_calibration(const erg_calibration *calibration) {
    const double watts[] = {calibration->idle_watts, calibration->active_watts};
    for (size_t i = 0; i < 2 && !(calibration->warnings & ERG_WARNING_SENSOR_GAP); i++)
        EXPECT(isnan(watts[i]) || fabs(watts[i] - board_watts()) < 2);
}

static void make_builtin(erg_device *device) {
    erg_framework framework;
    erg_context *context = NULL;
    erg_kernel *kernel = NULL;
    erg_builtin_launch builtin = ERG_INIT(erg_builtin_launch);
    if (OK(erg_builtin_framework(device, &framework)) &&
        OK(erg_context_create(device, framework, &context)) &&
        OK(erg_builtin_create(context, "fma", 1, &kernel, &builtin)))
        EXPECT(builtin.flops > 0);
    erg_kernel_destroy(kernel);
    erg_context_destroy(context);
}

void calibration_scenario(void) {
    erg_device *device;
    if (!OK(erg_device_default(&device)))
        return;
    make_builtin(device);
    erg_calibration calibration = ERG_INIT(erg_calibration);
    if (OK(erg_calibrate(device, NULL, &calibration)))
        expect_calibration(&calibration);
    char path[PATH_MAX];
    if (OK(erg_cache_path("scenario", path)))
        OK(erg_cache_replace(path, "kept", 4));
    OK(erg_calibration_path(device, path, sizeof path));
    if (OK(erg_calibration_load(device, &calibration)))
        expect_calibration(&calibration);
    erg_power_profile profile = ERG_INIT(erg_power_profile);
    if (OK(erg_device_get_power_profile(device, &profile)) && profile.measured)
        EXPECT(fabs(profile.idle_watts - board_watts()) < 2);
    erg_sensor_finding first;
    size_t count;
    if (OK(erg_calibration_path(device, path, sizeof path)) &&
        OK(erg_device_check_sensor(device, NULL, path, &first, 1, &count)))
        EXPECT(count > 0 && !(fabs(first.measured - first.assumed) > 0.01));
    erg_device_release(device);
}
