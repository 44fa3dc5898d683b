/* The estimator on a real H100's readings. */
#include "base/array.h"
#include "model/recorded.h"
#include "model/statistics.h"
#include "model/timeline.h"
#include "support/test.h"

#include <stdio.h>

typedef struct {
    char tag[8];
    int kernel;
    double launches;
    double start;
    double end;
    erg_energy energy;
} work;

static ERGI_ARRAY(erg_reading) readings;
static ERGI_ARRAY(work) works;
static erg_energy mix_totals[3];
static erg_energy whole_run;

static void take_counter(const char *text, const double *n) {
    assert_true(ERGI_PUSH(&readings, (erg_reading){ERG_READING_COUNTER, n[0], n[1], n[2] / 1e3}));
}

static void take_sample(const char *text, const double *n) {
    assert_true(ERGI_PUSH(&readings, (erg_reading){ERG_READING_POWER, n[0], n[0], n[1] / 1e3}));
}

static void take_work(const char *tag, const double *n) {
    work row = {"", (int)n[1], n[2], n[3], n[4], ERG_INIT(erg_energy)};
    snprintf(row.tag, sizeof row.tag, "%.7s", tag);
    assert_true(ERGI_PUSH(&works, row));
}

static int by_start(const void *a, const void *b) {
    return ((const erg_reading *)a)->start < ((const erg_reading *)b)->start ? -1 : 1;
}

static const char *label_of(const work *w, char label[32]) {
    snprintf(label, 32, "%s %d", w->tag, strcmp(w->tag, "burst") ? w->kernel : (int)w->launches);
    return label;
}

static int replay(void **state) {
    read_rows("tests/data/h100-probe/counter.csv", take_counter);
    read_rows("tests/data/h100-probe/samples.csv", take_sample);
    read_rows("tests/data/h100-probe/work.csv", take_work);
    qsort(readings.items, readings.count, sizeof *readings.items, by_start);
    erg_analysis *analysis;
    size_t id;
    char label[32];
    assert_ok(erg_analysis_create(&h100, &analysis));
    for (const work *w = works.items; w < works.items + works.count; w++)
        assert_ok(erg_analysis_add_span(analysis, label_of(w, label), w->start, w->end, &id));
    assert_ok(erg_analysis_add_span(analysis, NULL, 5, 107.5, &id));
    assert_ok(erg_analysis_add_readings(analysis, readings.items, readings.count));
    whole_run = ERG_INIT(erg_energy);
    assert_ok(erg_analysis_span_energy(analysis, id, &whole_run));
    for (size_t i = 0; i < works.count; i++)
        assert_ok(erg_analysis_span_energy(analysis, i, &works.items[i].energy));
    for (int kernel = 0; kernel < 3; kernel++) {
        mix_totals[kernel] = ERG_INIT(erg_energy);
        assert_ok(erg_analysis_label_energy(
            analysis, label_of(&(work){.tag = "mix", .kernel = kernel}, label), &mix_totals[kernel],
            NULL));
    }
    erg_analysis_destroy(analysis);
    return 0;
}

static int free_trace(void **state) {
    free(readings.items);
    free(works.items);
    return 0;
}

/* The counter between two times, from the reads alone. */
static double counted_watts(double from, double to) {
    const erg_reading *first = NULL;
    const erg_reading *last = NULL;
    for (const erg_reading *r = readings.items; r < readings.items + readings.count; r++) {
        if (r->kind != ERG_READING_COUNTER || r->start > to || (last && r->value == last->value))
            continue;
        first = last && last->start < from ? r : first;
        last = r;
    }
    assert_that(first && last, "no reads from %g to %g s", from, to);
    const double period = 0.1000026;
    return (last->value - first->value) / (round((last->end - first->end) / period) * period);
}

static void bursts_match_the_steady_run_within_their_errors(void **state) {
    const work *steady = &works.items[0];
    double watts = counted_watts(steady->start + 0.3, steady->end);
    double launch_seconds = (steady->end - steady->start) / steady->launches;
    const struct {
        double launches, median_error;
    } sizes[] = {{28, 0.05}, {69, 0.05}, {138, 0.03}, {277, 0.02}, {830, 0.01}};
    size_t held = 0;
    for (size_t size = 0; size < ERGI_COUNT_OF(sizes); size++) {
        double errors[12];
        size_t count = 0;
        for (const work *w = works.items; w < works.items + works.count; w++) {
            if (strcmp(w->tag, "burst") != 0 || w->launches != sizes[size].launches)
                continue;
            double busy = w->launches * launch_seconds;
            double truth = watts * busy + 121.5 * (w->end - w->start - busy);
            errors[count++] = fabs(w->energy.joules / truth - 1);
            held += fabs(w->energy.joules - truth) <= w->energy.joules_error;
            assert_int_equal(w->energy.method, ERG_METHOD_COUNTER);
            assert_near(w->energy.idle_watts, 122, 3);
        }
        assert_int_equal(count, 12);
        assert_near(ergi_median(errors, count), 0, sizes[size].median_error);
    }
    assert_in_range(held, 51, 60);
}

static void a_steady_run_has_a_narrow_error_and_a_true_peak(void **state) {
    const erg_energy *energy = &works.items[0].energy;
    assert_near(energy->mean_watts, counted_watts(works.items[0].start + 0.1, works.items[0].end),
                1);
    assert_true(energy->joules_error < 0.01 * energy->joules);
    assert_near(energy->peak_watts, 504, 3);
    assert_int_equal(energy->warnings, 0);
}

static void regression_recovers_each_kernel_of_a_random_mix(void **state) {
    /* The mean of each kernel's two steady runs. */
    const double alone[] = {501.8, 508.0, 123.0};
    for (int kernel = 0; kernel < 3; kernel++) {
        const erg_energy *total = &mix_totals[kernel];
        assert_near(total->mean_watts, alone[kernel], 0.02 * alone[kernel]);
        assert_near(total->mean_watts, alone[kernel], total->joules_error / total->seconds);
        assert_true(total->joules_error / total->seconds < 10);
        assert_int_equal(total->method, ERG_METHOD_ATTRIBUTED);
    }
}

static void the_whole_run_equals_the_counter(void **state) {
    /* Both edges lie in idle time, at about 120 and 124 W. */
    assert_near(whole_run.joules, counted_watts(5, 107.5) * 102.4 + 0.1 * 122, 3);
    assert_true(whole_run.joules_error < 0.005 * whole_run.joules);
    assert_near(whole_run.coverage, 1, 0);
    assert_near(whole_run.idle_watts, 122, 2);
    assert_near(whole_run.integrated_joules / whole_run.joules, 1, 0.01);
    assert_int_equal(whole_run.warnings, 0);
}

/* The mean of the second before, renewed half way between the counter's ticks. */
static double mean_of_a_second(size_t sample) {
    double end = floor(10 * readings.items[sample].start - 0.5) / 10 + 0.05, sum = 0, count = 0;
    for (const erg_reading *r = readings.items + sample; r->start > end - 1; r--) {
        bool is_in = r->kind == ERG_READING_POWER && r->start <= end;
        sum += is_in * r->value;
        count += is_in;
    }
    return sum / count;
}

/* Reads when a sampler would. The recording has the reads on both sides of each step. */
static bool is_taken_for_drained(const erg_sensor_model *model, size_t first) {
    ergi_timeline timeline;
    assert_ok(ergi_timeline_init(&timeline, model));
    double now = readings.items[first].start, end = now + 2.5, held = NAN;
    for (size_t i = first; now < end && !timeline.drain.is_drained; i++) {
        erg_reading next = readings.items[i];
        if (next.kind == ERG_READING_POWER) {
            next.value = model->has_history ? next.value : mean_of_a_second(i);
            assert_ok(ergi_timeline_add(&timeline, &next));
            continue;
        }
        while ((now = fmax(now, ergi_tick_clock_next_read(&timeline.clock, 0))) <= next.start) {
            erg_reading read = next;
            if (now + 0.003 < next.start && !isnan(held))
                read = (erg_reading){ERG_READING_COUNTER, now, now + 0.003, held};
            assert_ok(ergi_timeline_add(&timeline, &read));
            now = read.end;
        }
        held = next.value;
    }
    bool is_drained = timeline.drain.is_drained;
    ergi_timeline_free(&timeline);
    return is_drained;
}

static void assert_counter_is_kept(const erg_sensor_model *model) {
    int drained = 0;
    for (size_t i = 0; readings.items[i].start < 100; i += 3)
        drained += readings.items[i].start > 5 && is_taken_for_drained(model, i);
    assert_int_equal(drained, 0);
}

static void the_counter_is_kept_whenever_reading_begins(void **state) {
    assert_counter_is_kept(&h100);
}

static void also_on_a_board_that_was_never_measured(void **state) {
    erg_sensor_model model = h100;
    model.power_delay_seconds = 0;
    assert_counter_is_kept(&model);
}

static void and_beside_a_mean_of_one_second(void **state) {
    erg_sensor_model model = h100;
    model.has_history = false;
    model.has_power = true;
    model.power_period_seconds = 0.1;
    model.power_window_seconds = 1;
    model.power_delay_seconds = model.power_lag_seconds = 0;
    assert_counter_is_kept(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bursts_match_the_steady_run_within_their_errors),
        cmocka_unit_test(a_steady_run_has_a_narrow_error_and_a_true_peak),
        cmocka_unit_test(regression_recovers_each_kernel_of_a_random_mix),
        cmocka_unit_test(the_whole_run_equals_the_counter),
        cmocka_unit_test(the_counter_is_kept_whenever_reading_begins),
        cmocka_unit_test(also_on_a_board_that_was_never_measured),
        cmocka_unit_test(and_beside_a_mean_of_one_second),
    };
    return cmocka_run_group_tests(tests, replay, free_trace);
}
