/* A server's requests, on the fake board. */
#include "measure/live.h"
#include "support/batcher.h"

#include <stdio.h>

enum { MOST_IDS = 4096 };

static double truths[MOST_IDS];
static erg_request_energy results[ERG_MOST_REQUESTS];

static erg_server *start_server(const char *gpus) {
    erg_server *server;
    erg_device *first = use_gpus("%s", gpus);
    assert_ok(erg_server_start(NULL, &server));
    warm_up(first);
    return server;
}

static size_t take(erg_server *server) {
    size_t count;
    assert_ok(erg_server_take_requests(server, results, ERG_MOST_REQUESTS, &count));
    return count;
}

static erg_server_totals totals_of(erg_server *server) {
    erg_server_totals totals = ERG_INIT(erg_server_totals);
    assert_ok(erg_server_get_totals(server, &totals));
    return totals;
}

static void lone_step(erg_server *server, uint64_t id, double seconds) {
    assert_ok(erg_server_begin_step(server));
    work(seconds - 0.002, KERNEL_WATTS);
    assert_ok(erg_server_end_step(server, &(erg_request_step){id, 100, 0}, 1));
}

static double lone_joules(double seconds) {
    return seconds * BUSY_WATTS - 0.002 * KERNEL_WATTS;
}

/* With `overlaps`, each step begins before the last has ended. */
static void serve(erg_server *server, batcher *b, double seconds, bool overlaps) {
    if (overlaps)
        assert_ok(erg_server_begin_step(server));
    for (double time = erg_now(), end = time + seconds; time < end;) {
        batch step = batcher_next(b);
        if (!overlaps || time + step.seconds < end)
            assert_ok(erg_server_begin_step(server));
        fake_board_add_load(0, time, time + step.seconds, step.joules / step.seconds - IDLE_WATTS);
        time += step.seconds;
        ergi_sleep_until(time);
        assert_ok(erg_server_end_step(server, step.requests, step.count));
        for (size_t i = 0; i < step.count; i++) {
            truths[step.requests[i].id] += step.shares[i];
            if (step.is_last[i])
                assert_ok(erg_server_finish_request(server, step.requests[i].id));
        }
    }
}

static void check_serving(const char *gpus, uint64_t seed, bool overlaps) {
    erg_server *server = start_server(gpus);
    batcher b = batcher_start(seed);
    serve(server, &b, 20, overlaps);
    assert_ok(erg_server_stop(server));
    size_t count = take(server), covered = 0;
    assert_int_equal(count, b.next_id);
    double joules = 0, true_joules = 0, misplaced = 0, errors = 0;
    for (const erg_request_energy *r = results; r < results + count; r++) {
        joules += r->joules;
        true_joules += truths[r->id];
        misplaced += fabs(r->joules - truths[r->id]) / 2;
        errors += r->joules_error;
        covered += fabs(r->joules - truths[r->id]) <= r->joules_error;
        assert_int_equal(r->method, ERG_METHOD_ATTRIBUTED);
    }
    printf("%zu of %zu covered by %.1f%%; %.1f%% misplaced; the sum is %+.2f%% off\n", covered,
           count, 100 * errors / joules, 100 * misplaced / joules,
           100 * (joules / true_joules - 1));
    assert_near(joules, true_joules, 0.01 * true_joules);
    assert_in_range(covered, 9 * count / 10, count);
    assert_near(misplaced, 0, 0.05 * joules);
    assert_near(totals_of(server).step_joules, joules, 1e-9 * joules);
    for (erg_cost_kind kind = 0; kind <= ERG_COST_MASKED_PAIR; kind++) {
        erg_cost cost = ERG_INIT(erg_cost);
        assert_ok(erg_server_get_cost(server, kind, &cost));
        assert_near(cost.joules, b.costs[kind], 2 * cost.joules_error);
    }
    erg_server_destroy(server);
}

static void requests_get_what_they_cost(void **state) {
    check_serving("mig=0", 2, false);
}

static void so_do_those_of_steps_that_overlap(void **state) {
    check_serving("mig=0", 3, true);
}

static void so_do_those_on_a_counter_alone(void **state) {
    check_serving("no_samples", 4, false);
}

static void time_without_steps_is_no_requests(void **state) {
    erg_server *server = start_server("mig=0");
    lone_step(server, 1, 0.2);
    pause_for(20);
    lone_step(server, 1, 1);
    assert_true(isnan(totals_of(server).unassigned_joules));
    assert_ok(erg_server_stop(server));
    assert_int_equal(take(server), 1);
    assert_measures(results[0], lone_joules(0.2) + lone_joules(1));
    assert_int_equal(results[0].prefill_tokens, 200);
    erg_energy whole = read_monitor(erg_server_monitor(server), ERG_MONITOR_TOTAL);
    double rest = totals_of(server).unassigned_joules;
    assert_near(results[0].joules + rest, whole.joules, 1e-6);
    assert_near(rest, (whole.seconds - 1.2) * IDLE_WATTS, 0.01 * rest);
    erg_cost decode = ERG_INIT(erg_cost);
    assert_ok(erg_server_get_cost(server, ERG_COST_DECODE_TOKEN, &decode));
    assert_true(isnan(decode.joules) && decode.count == 0);
    erg_server_destroy(server);
}

static void a_slow_scheduler_costs_only_the_requests_that_go_on(void **state) {
    erg_server *server = start_server("mig=0");
    for (uint64_t id = 0; id < 2; id++) {
        lone_step(server, id, 0.2);
        pause_for(0.7);
        lone_step(server, id, 0.2);
        assert_ok(erg_server_finish_request(server, id));
        pause_for(0.7);
    }
    assert_ok(erg_server_stop(server));
    assert_int_equal(take(server), 2);
    for (int i = 0; i < 2; i++)
        assert_measures(results[i], 2 * lone_joules(0.2) + 0.7 * IDLE_WATTS);
    erg_server_destroy(server);
}

static void results_come_unasked_and_an_id_serves_again(void **state) {
    erg_server *server = start_server("mig=0;idle=80");
    assert_ok(erg_server_finish_request(server, 5));
    for (int i = 0; i < 2; i++) {
        lone_step(server, 7, 0.5);
        double before = erg_now();
        assert_ok(erg_server_finish_request(server, 7));
        assert_ok(erg_server_finish_request(server, 7));
        assert_int_equal(take(server), 0);
        assert_near(erg_now(), before, 0.001);
    }
    pause_for(10.5);
    assert_int_equal(take(server), 2);
    for (int i = 0; i < 2; i++)
        assert_measures(results[i], lone_joules(0.5) + 0.5 * 80);
    lone_step(server, 8, 0.1);
    assert_ok(erg_server_finish_request(server, 8));
    assert_returns_in_time(assert_ok(erg_server_flush(server)));
    assert_int_equal(take(server), 1);
    assert_int_equal(results[0].id, 8);
    erg_server_destroy(server);
}

static void misuse_is_named_and_marks_the_results(void **state) {
    erg_server *server = start_server("mig=0");
    assert_fails(erg_server_end_step(server, NULL, 0), ERG_ERROR_INVALID_ARGUMENT, "no step");
    lone_step(server, 1, 0.1);
    assert_ok(erg_server_begin_step(server));
    assert_fails(erg_server_flush(server), ERG_ERROR_TIMEOUT, "has not ended");
    assert_fails(erg_server_end_step(server, &(erg_request_step){1, 0, 5}, 1),
                 ERG_ERROR_INVALID_ARGUMENT, "0 new and 5 cached");
    assert_fails(erg_server_get_cost(server, (erg_cost_kind)6, &ERG_INIT(erg_cost)),
                 ERG_ERROR_INVALID_ARGUMENT, "kind");
    assert_ok(erg_server_stop(server));
    assert_ok(erg_server_stop(server));
    assert_fails(erg_server_begin_step(server), ERG_ERROR_INVALID_ARGUMENT, "stopped");
    assert_int_equal(take(server), 1);
    assert_warns(results[0], ERG_WARNING_LOST_SPANS);
    erg_server_destroy(server);
}

static void too_many_requests_are_refused_and_old_results_dropped(void **state) {
    enum { COUNT = ERG_MOST_REQUESTS + 10 };
    static erg_request_step step[COUNT];
    erg_server *server = start_server("mig=0");
    for (uint64_t i = 0; i < COUNT; i++)
        step[i] = (erg_request_step){i, 1, 1};
    assert_ok(erg_server_begin_step(server));
    work(0.1, KERNEL_WATTS);
    assert_ok(erg_server_end_step(server, step, COUNT));
    assert_ok(erg_server_flush(server));
    assert_fails(erg_server_begin_step(server), ERG_ERROR_INVALID_ARGUMENT, "unfinished");
    for (uint64_t i = 0; i < COUNT; i++)
        assert_ok(erg_server_finish_request(server, i));
    assert_ok(erg_server_flush(server));
    assert_int_equal(totals_of(server).dropped_requests, 10);
    assert_int_equal(take(server), ERG_MOST_REQUESTS);
    assert_int_equal(results[0].id, 10);
    lone_step(server, 1, 0.1);
    erg_server_destroy(server);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_get_what_they_cost),
        cmocka_unit_test(so_do_those_of_steps_that_overlap),
        cmocka_unit_test(so_do_those_on_a_counter_alone),
        cmocka_unit_test(time_without_steps_is_no_requests),
        cmocka_unit_test(a_slow_scheduler_costs_only_the_requests_that_go_on),
        cmocka_unit_test(results_come_unasked_and_an_id_serves_again),
        cmocka_unit_test(misuse_is_named_and_marks_the_results),
        cmocka_unit_test(too_many_requests_are_refused_and_old_results_dropped),
    };
    return RUN_APART(tests, argv);
}
