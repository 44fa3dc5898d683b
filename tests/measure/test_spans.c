/* Launches with energy, regions and label totals, on the fake NVML and CUDA. */
#include "measure/live.h"

#include <pthread.h>

static void a_launch_gives_its_energy(void **state) {
    job burst = job_create(use_gpus("mig=0"), "burst", 0.3);
    erg_energy energy = ERG_INIT(erg_energy);
    assert_ok(erg_launch_energy(NULL, burst.kernel, &one_thread, &energy));
    assert_true(energy.seconds > 0.299);
    assert_measures_above_idle(energy, 0.3 * KERNEL_WATTS);
    assert_near(energy.dynamic_joules, 0.3 * KERNEL_WATTS, 2 * energy.joules_error);
    assert_near(energy.peak_watts, BUSY_WATTS, 0.1 * BUSY_WATTS);
    assert_near(energy.mean_watts * energy.seconds, energy.joules, 1e-6);
    assert_int_equal(energy.method, ERG_METHOD_COUNTER);
    assert_int_equal(energy.warnings, 0);
    job_destroy(burst);
}

static void a_launch_too_short_to_resolve_says_so(void **state) {
    job blip = job_create(use_gpus("noise=1"), "blip", 1e-5);
    erg_energy energy = ERG_INIT(erg_energy);
    /* A host that is held up between the launch and its events stretches the time. */
    for (int tries = 0; tries < 5 && !(energy.seconds > 0 && energy.seconds < 1e-4); tries++)
        assert_ok(erg_launch_energy(blip.queue, blip.kernel, &one_thread, &energy));
    assert_true(energy.joules > 0);
    assert_warns(energy, ERG_WARNING_TOO_SHORT);
    assert_near(energy.joules, 1e-5 * KERNEL_WATTS + energy.seconds * IDLE_WATTS,
                2 * energy.joules_error);
    job_destroy(blip);
}

static void queued_launches_resolve_later_in_any_order(void **state) {
    erg_device *device = use_gpus("mig=0");
    job step = job_create(device, "step", 0.4);
    warm_up(device);
    erg_span *spans[] = {job_launch(step), job_launch(step), job_launch(step)};
    job_destroy(step);
    for (size_t i = ERGI_COUNT_OF(spans); i-- > 0;) {
        erg_energy energy = resolve(spans[i]);
        assert_measures_above_idle(energy, 0.4 * KERNEL_WATTS);
    }
    erg_energy total = label_energy(device, "step", 3);
    assert_measures_above_idle(total, 1.2 * KERNEL_WATTS);
}

static void a_launch_is_not_ready_while_it_runs(void **state) {
    job endless = job_create(use_gpus("mig=0"), "endless", 1000);
    erg_span *span = job_launch(endless);
    assert_false(erg_span_is_ready(span));
    erg_span_release(span);
    job_destroy(endless);
}

static void a_region_on_a_queue_covers_its_work_alone(void **state) {
    erg_device *device = use_gpus("mig=0");
    job step = job_create(device, "step", 0.25);
    warm_up(device);
    erg_span *region;
    assert_ok(erg_launch(step.queue, step.kernel, &one_thread));
    assert_ok(erg_region_begin_on(step.queue, "middle", &region));
    assert_ok(erg_launch(step.queue, step.kernel, &one_thread));
    erg_span *inner = job_launch(step);
    assert_ok(erg_region_end(region));
    assert_ok(erg_launch(step.queue, step.kernel, &one_thread));
    erg_energy energy = resolve(region);
    assert_measures_above_idle(energy, 0.5 * KERNEL_WATTS);
    energy = resolve(inner);
    assert_measures_above_idle(energy, 0.25 * KERNEL_WATTS);
    assert_false(energy.warnings & ERG_WARNING_CONCURRENT);
    job_destroy(step);
}

/* The fake starts the second launch's clock at once, and runs it after the first. */
static void launches_that_overlap_are_marked(void **state) {
    erg_device *device = use_gpus("mig=0");
    job left = job_create(device, "left", 0.8);
    job right = job_create(device, "right", 0.2);
    erg_span *first = job_launch(left);
    erg_energy energy = resolve(job_launch(right));
    assert_warns(energy, ERG_WARNING_CONCURRENT);
    energy = resolve(first);
    assert_warns(energy, ERG_WARNING_CONCURRENT);
    job_destroy(left);
    job_destroy(right);
}

static void regions_nest_and_overlap(void **state) {
    erg_device *device = use_gpus("mig=0");
    warm_up(device);
    erg_span *outer = begin_region(device, "outer");
    double first = work(0.3, 100);
    erg_span *inner = begin_region(device, "inner");
    double second = work(0.3, 400);
    assert_ok(erg_region_end(inner));
    erg_span *late = begin_region(device, "late");
    double third = work(0.3, 200);
    assert_ok(erg_region_end(outer));
    double fourth = work(0.3, 300);
    assert_ok(erg_region_end(late));
    erg_energy energies[] = {resolve(outer), resolve(inner), resolve(late)};
    assert_measures_above_idle(energies[0], first + second + third);
    assert_measures_above_idle(energies[1], second);
    assert_measures_above_idle(energies[2], third + fourth);
}

static void labels_add_up_their_spans(void **state) {
    erg_device *device = use_gpus("mig=0");
    warm_up(device);
    double hot = 0;
    double mild = 0;
    for (int i = 0; i < 12; i++) {
        erg_span *span = begin_region(device, "hot");
        hot += work(0.03 + 0.02 * (i % 4), 400);
        erg_span_release(span);
        span = begin_region(device, "mild");
        mild += work(0.07, 100);
        erg_span_release(span);
    }
    erg_energy energy = label_energy(device, "hot", 12);
    assert_measures_above_idle(energy, hot);
    energy = label_energy(device, "mild", 12);
    assert_measures_above_idle(energy, mild);

    const char *labels[3] = {0};
    size_t count;
    assert_ok(erg_label_list(device, labels, 2, &count));
    assert_int_equal(count, 3);
    assert_string_equal(labels[1], "hot");
    assert_null(labels[2]);
    assert_fails(erg_label_energy(device, "cold", &energy, NULL), ERG_ERROR_NOT_FOUND, "cold");
}

enum { THREADS = 6, REGIONS_PER_THREAD = 300 };

static void *mark_regions(void *device) {
    for (int i = 0; i < REGIONS_PER_THREAD; i++) {
        erg_span *span;
        if (erg_region_begin(device, "shared", &span) != ERG_OK)
            break;
        pause_for(0.002);
        if (i % 50 == 0 && erg_region_end(span) == ERG_OK)
            erg_span_is_ready(span);
        erg_span_release(span);
    }
    return NULL;
}

static void time_that_threads_share_counts_once(void **state) {
    erg_device *device = use_gpus("mig=0");
    fake_board_add_load(0, 0, 1e9, KERNEL_WATTS);
    double start = erg_now();
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, mark_regions, device), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    double elapsed = erg_now() - start;
    erg_energy energy = label_energy(device, "shared", (int64_t)THREADS * REGIONS_PER_THREAD);
    assert_true(energy.seconds >= 0.002 * REGIONS_PER_THREAD && energy.seconds <= elapsed);
    assert_measures(energy, BUSY_WATTS * energy.seconds);
}

/* The sampler rests 3 s after the last span, and the driver keeps 2.4 s of samples. */
static void measures_after_a_rest(const char *gpus) {
    erg_device *device = use_gpus("%s", gpus);
    warm_up(device);
    pause_for(2.5);
    work(2, 450);
    pause_for(0.7);
    work(0.5, 500);
    erg_span *span = begin_region(device, "first");
    double joules = work(0.5, 200);
    assert_ok(erg_region_end(span));
    erg_energy energy = resolve(span);
    assert_measures_above_idle(energy, joules);
}

static void work_during_a_rest_stays_out_of_the_next_region(void **state) {
    measures_after_a_rest("mig=0");
}

static void likewise_without_a_counter(void **state) {
    measures_after_a_rest("no_counter");
}

static void likewise_without_samples(void **state) {
    measures_after_a_rest("no_samples");
}

static void a_long_region_outlasts_the_readings_in_memory(void **state) {
    erg_device *device = use_gpus("mig=0");
    erg_span *early = begin_region(device, "early");
    double first = work(0.4, 200);
    assert_ok(erg_region_end(early));
    erg_span *long_one = begin_region(device, "long");
    double second = work(6.5, 350);
    assert_ok(erg_region_end(long_one));
    erg_energy energy = resolve(long_one);
    assert_measures_above_idle(energy, second);
    energy = resolve(early);
    assert_measures_above_idle(energy, first);
}

static void misuse_is_named(void **state) {
    erg_device *device = use_gpus("mig=0");
    erg_energy energy = ERG_INIT(erg_energy);
    erg_span *span = begin_region(device, "open");
    assert_fails(erg_span_energy(span, &energy), ERG_ERROR_NOT_READY, "still open");
    assert_ok(erg_region_end(span));
    assert_fails(erg_region_end(span), ERG_ERROR_INVALID_ARGUMENT, "ended already");
    assert_status(erg_span_energy(span, &(erg_energy){0}), ERG_ERROR_INVALID_ARGUMENT);
    erg_span_release(span);
    erg_span_release(NULL);
    assert_fails(erg_region_begin(NULL, "a", &span), ERG_ERROR_INVALID_ARGUMENT, "device");
    assert_fails(erg_region_begin(device, NULL, &span), ERG_ERROR_INVALID_ARGUMENT, "label");
}

/* Launches go on being queued while the tracker goes over the earlier ones. */
static void a_deep_queue_does_not_hold_back_its_first_launches(void **state) {
    job step = job_create(use_gpus("mig=0"), "step", 0.6);
    erg_span_release(job_launch(step));
    for (int i = 0; i < 5000; i++) {
        erg_span *empty;
        assert_ok(erg_region_begin_on(step.queue, "empty", &empty));
        erg_span_release(empty);
    }
    erg_span *second = job_launch(step);
    for (int i = 0; i < 3000; i++) {
        erg_span_release(job_launch(step));
        pause_for(1e-4);
    }
    erg_energy energy = resolve(second);
    assert_measures_above_idle(energy, 0.6 * KERNEL_WATTS);
    job_destroy(step);
}

static void a_label_waits_for_its_queued_launches(void **state) {
    erg_device *device = use_gpus("mig=0");
    job step = job_create(device, "step", 0.3);
    warm_up(device);
    for (int i = 0; i < 4; i++)
        erg_span_release(job_launch(step));
    erg_energy total = label_energy(device, "step", 4);
    assert_measures_above_idle(total, 1.2 * KERNEL_WATTS);
    job_destroy(step);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_gives_its_energy),
        cmocka_unit_test(a_launch_too_short_to_resolve_says_so),
        cmocka_unit_test(queued_launches_resolve_later_in_any_order),
        cmocka_unit_test(a_launch_is_not_ready_while_it_runs),
        cmocka_unit_test(a_region_on_a_queue_covers_its_work_alone),
        cmocka_unit_test(launches_that_overlap_are_marked),
        cmocka_unit_test(regions_nest_and_overlap),
        cmocka_unit_test(labels_add_up_their_spans),
        cmocka_unit_test(time_that_threads_share_counts_once),
        cmocka_unit_test(work_during_a_rest_stays_out_of_the_next_region),
        cmocka_unit_test(likewise_without_a_counter),
        cmocka_unit_test(likewise_without_samples),
        cmocka_unit_test(a_long_region_outlasts_the_readings_in_memory),
        cmocka_unit_test(misuse_is_named),
        cmocka_unit_test(a_deep_queue_does_not_hold_back_its_first_launches),
        cmocka_unit_test(a_label_waits_for_its_queued_launches),
    };
    return RUN_APART(tests, argv);
}
