/* erg_tune() from a host that has already started CUDA, on the fake driver. */
#include "support/test.h"

#include <errno.h>
#include <sys/wait.h>

static const erg_program_source source = {
    .size = sizeof source,
    .language = ERG_LANGUAGE_PTX,
    .code = ".version 7.0\n.target sm_50\n.visible .entry work() { ret; }\n"};
static const int64_t threads[] = {2048, 64};
static const erg_tune_parameter parameter = {"THREADS", threads, 2};
static const erg_tune_problem problem = {.size = sizeof problem,
                                         .source = &source,
                                         .parameters = &parameter,
                                         .parameter_count = 1,
                                         .block = "THREADS",
                                         .problem_size = "1000",
                                         .allows_no_output = true};

static int open_device(void **state) {
    return erg_device_default((erg_device **)state) != ERG_OK;
}

static int close_device(void **state) {
    erg_device_release(*state);
    return 0;
}

static void a_search_leaves_the_host_as_it_was(void **state) {
    erg_context *context;
    assert_ok(erg_context_create(*state, ERG_FRAMEWORK_CUDA, &context));
    erg_tuning *tuning;
    assert_ok(erg_tune(*state, &problem, NULL, &tuning));
    assert_true(waitpid(-1, NULL, WNOHANG | (int)__WALL) < 0 && errno == ECHILD);

    erg_tune_summary summary = ERG_INIT(erg_tune_summary);
    assert_ok(erg_tuning_get_summary(tuning, &summary));
    assert_true(summary.is_complete && summary.winner == 1 && summary.reference == 1);
    erg_tune_configuration found = ERG_INIT(erg_tune_configuration);
    assert_ok(erg_tuning_get_configuration(tuning, 0, &found));
    assert_int_equal(found.entry.outcome, ERG_TUNE_OUTCOME_CANNOT_LAUNCH);
    assert_contains(found.message, "block_size");
    assert_ok(erg_tuning_get_configuration(tuning, 1, &found));
    assert_int_equal(found.range.grid[0], 16);
    const erg_tune_figures *final = &found.entry.figures[ERG_TUNE_STAGE_FINAL];
    assert_near(final->joules, 320 * 0.0005, 0.005 + final->joules_error);
    assert_fails(erg_tuning_get_configuration(tuning, 2, &found), ERG_ERROR_INVALID_ARGUMENT,
                 "only 2");
    erg_tuning_destroy(tuning);
    erg_context_destroy(context);
}

static bool stop(erg_tune_stage stage, size_t done, size_t total, void *user) {
    return false;
}

static void a_search_that_cannot_start_gives_no_tuning(void **state) {
    erg_tuning *tuning;
    erg_tune_options options = {.size = sizeof options, .shard = 2, .shard_count = 2};
    assert_fails(erg_tune(*state, &problem, &options, &tuning), ERG_ERROR_INVALID_ARGUMENT,
                 "shard");
    options = (erg_tune_options){.size = sizeof options, .resume_path = "/"};
    assert_fails(erg_tune(*state, &problem, &options, &tuning), ERG_ERROR_IO, "cannot open /");
    options = (erg_tune_options){.size = sizeof options, .progress = stop};
    assert_status(erg_tune(*state, &problem, &options, &tuning), ERG_ERROR_CANCELLED);
    erg_tune_problem other = problem;
    other.arguments =
        &(erg_tune_argument){.role = ERG_TUNE_ROLE_OUTPUT, .element_bytes = 4, .bytes = 6};
    other.argument_count = 1;
    assert_fails(erg_tune(*state, &other, NULL, &tuning), ERG_ERROR_INVALID_ARGUMENT,
                 "whole elements");
    assert_null(tuning);
}

static void a_shard_does_not_search_the_whole_space_for_a_reference(void **state) {
    int64_t too_many_threads[200];
    for (int i = 0; i < 200; i++)
        too_many_threads[i] = 2000 + i;
    erg_tune_problem hopeless = problem;
    hopeless.parameters = &(erg_tune_parameter){"THREADS", too_many_threads, 200};
    erg_tune_options options = {.size = sizeof options, .shard = 1, .shard_count = 4};
    erg_tuning *tuning;
    assert_fails(erg_tune(*state, &hopeless, &options, &tuning), ERG_ERROR_LAUNCH, "not 2063");
    assert_contains(erg_last_error(), "name one that works");
}

static void a_search_past_a_limit_is_refused(void **state) {
    erg_tuning *tuning;
    erg_tune_problem large = problem;
    large.argument_count = 1025;
    assert_fails(erg_tune(*state, &large, NULL, &tuning), ERG_ERROR_INVALID_ARGUMENT,
                 "at most 1024 arguments");
    erg_tune_options options = {.size = sizeof options, .jobs = 65};
    assert_fails(erg_tune(*state, &problem, &options, &tuning), ERG_ERROR_INVALID_ARGUMENT,
                 "1 to 64 jobs");
    options = (erg_tune_options){.size = sizeof options, .finalists = 65};
    assert_fails(erg_tune(*state, &problem, &options, &tuning), ERG_ERROR_INVALID_ARGUMENT,
                 "1 to 64 finalists");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_leaves_the_host_as_it_was),
        cmocka_unit_test(a_search_that_cannot_start_gives_no_tuning),
        cmocka_unit_test(a_shard_does_not_search_the_whole_space_for_a_reference),
        cmocka_unit_test(a_search_past_a_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
