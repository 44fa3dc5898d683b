/* Trains made-up models, with the backward pass on a thread of its own as on a GPU. */
#include "log.h"
#include "sites/operators.h"
#include "sites/repeats.h"
#include "support/test.h"

#include <pthread.h>

enum { LAYERS = 100, KERNELS = 3, BACKWARD = 500, MODEL = 1000 };

static bool is_observing = true, saw_forward[LAYERS];
static ergi_observation next_observation;
static unsigned calls, observed_calls, unnamed_calls, wrong_calls;
static uint32_t model, hidden_change;
static pthread_barrier_t turn;

void ergi_log(const char *format, ...) {
    (void)format;
}

void ergi_operators_observe(bool observes) {
    is_observing = observes;
}

void ergi_operators_notice_profiler(void) {
}

static ergi_observation observe(void) {
    return next_observation;
}

static void launch(uint32_t site, uint64_t shape, uint64_t stack, bool has_origin) {
    bool is_whole = is_observing && has_origin;
    next_observation = (ergi_observation){is_whole ? site : 0, is_observing, stack || is_whole};
    calls++;
    observed_calls += is_observing;
    uint32_t given = ergi_repeats_site(shape, stack, observe);
    unnamed_calls += !given;
    wrong_calls += given && given != site;
}

static void *run_backward_passes(void *unused) {
    for (pthread_barrier_wait(&turn); model; pthread_barrier_wait(&turn)) {
        for (uint32_t layer = LAYERS; layer-- > 0;)
            launch(model + BACKWARD + layer, layer % KERNELS, 0, saw_forward[layer]);
        pthread_barrier_wait(&turn);
    }
    return unused;
}

static void train(uint32_t which, int steps, bool pauses) {
    model = which * MODEL;
    for (int step = 0; step < steps; step++) {
        for (uint32_t layer = 0; layer < LAYERS; layer++) {
            saw_forward[layer] = is_observing;
            launch(model + hidden_change + layer, layer % KERNELS, model + layer, true);
        }
        for (int i = 0; pauses && i < 2; i++)
            ergi_repeats_check_idle();
        assert_true(is_observing || !pauses);
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
    }
}

static void a_loop_is_seldom_observed(void **state) {
    (void)state;
    train(1, 1500, false);
    train(1, 20, true);
    assert_int_equal(wrong_calls + unnamed_calls, 0);
    assert_in_range(observed_calls, 1, calls / 50);
}

static void like_models_are_told_apart(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 20; i++)
        train(2 + i % 2, 5 + 17 * (int)(i % 4), false);
    train(2, 200, false);
    assert_int_equal(wrong_calls, 0);
    assert_in_range(unnamed_calls, 1, 10);
    assert_false(is_observing);
}

static void a_change_that_no_call_shows_is_found_later(void **state) {
    (void)state;
    train(4, 200, false);
    hidden_change = LAYERS;
    train(4, 1500, false);
    assert_true(wrong_calls > 0);
    wrong_calls = 0;
    train(4, 200, false);
    assert_int_equal(wrong_calls, 0);
}

static void a_few_kernels_stay_observed(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 20000; i++)
        launch(1 + i / 10000, 0, 1, true);
    assert_int_equal(wrong_calls + unnamed_calls, 0);
}

static void a_pause_leaves_no_backward_pass_the_names_of_other_layers(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 5 * LAYERS + LAYERS / 2; i++)
        launch(BACKWARD + i % LAYERS, i % LAYERS % KERNELS, 0, true);
    ergi_repeats_pause(true);
    ergi_repeats_rest_if_paused();
    assert_false(is_observing);
    ergi_repeats_pause(false);
    for (uint32_t layer = LAYERS / 2 + KERNELS; layer < LAYERS; layer++)
        launch(BACKWARD + layer, layer % KERNELS, 0, false);
    assert_int_equal(wrong_calls, 0);
}

static int reset_counts(void **state) {
    (void)state;
    calls = observed_calls = unnamed_calls = wrong_calls = 0;
    return 0;
}

int main(void) {
    /* In this order: nothing resets what was learnt, and each surprise makes the next rest later.
     */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_few_kernels_stay_observed, reset_counts),
        cmocka_unit_test_setup(a_loop_is_seldom_observed, reset_counts),
        cmocka_unit_test_setup(like_models_are_told_apart, reset_counts),
        cmocka_unit_test_setup(a_change_that_no_call_shows_is_found_later, reset_counts),
        cmocka_unit_test_setup(a_pause_leaves_no_backward_pass_the_names_of_other_layers,
                               reset_counts),
    };
    pthread_t thread;
    if (pthread_barrier_init(&turn, NULL, 2) ||
        pthread_create(&thread, NULL, run_backward_passes, NULL))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    model = 0;
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
    return failures;
}
