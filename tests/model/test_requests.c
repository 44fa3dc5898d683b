/* Requests' shares and intervals, over seeded servers whose rounds are measured with noise. */
#include "model/energy.h"
#include "model/requests.h"
#include "support/batcher.h"

#include <stdio.h>

enum { MOST_IDS = 1 << 16, HELD_ROUNDS = 32 };

typedef struct {
    batcher batcher;
    double noise;     /* of a round's energy, as a part of it */
    double slowness;  /* the part of that which lasts from round to round */
    double deviation; /* the present one */
    ergi_cost_history history;
    ergi_step_costs costs;
    ergi_requests requests;
    double truths[MOST_IDS];
    double measured_joules;
} world;

typedef struct {
    double requests, covered, joules, misplaced, misplaced_by_tokens, errors;
} score;

static world *make_world(uint64_t seed) {
    world *w = calloc(1, sizeof *w);
    assert_that(w, "out of memory");
    w->batcher = batcher_start(seed);
    w->noise = batcher_uniform(&w->batcher, 0.005, 0.06);
    w->slowness = batcher_uniform(&w->batcher, 0, 0.8);
    return w;
}

static void free_world(world *w) {
    ergi_requests_free(&w->requests);
    free(w);
}

static erg_energy measured(double joules, double seconds) {
    erg_energy energy = ergi_unknown_energy(seconds, 0);
    energy.method = ERG_METHOD_COUNTER;
    energy.joules = joules;
    energy.joules_error = 0;
    return energy;
}

static erg_energy run_round(world *w, ergi_round_work *round) {
    double joules = 0, seconds = 0;
    while (seconds < ERGI_ROUND_SECONDS) {
        batch step = batcher_next(&w->batcher);
        assert_ok(ergi_round_work_add_step(round, step.requests, step.count));
        for (size_t i = 0; i < step.count; i++) {
            w->truths[step.requests[i].id % MOST_IDS] += step.shares[i];
            if (step.is_last[i])
                assert_ok(ergi_round_work_add_finish(round, step.requests[i].id));
        }
        joules += step.joules;
        seconds += step.seconds;
    }
    w->deviation = w->slowness * w->deviation +
                   sqrt(3 * (1 - w->slowness * w->slowness)) * batcher_uniform(&w->batcher, -1, 1);
    /* The measurement does not own up to this noise, so only the residuals show it. */
    erg_energy energy = measured(joules * (1 + w->noise * w->deviation), seconds);
    w->measured_joules += energy.joules;
    ergi_round_work_learn(round, &energy, &w->history);
    return energy;
}

/* As a server does: the first rounds wait for their fit. */
static void run_rounds(world *w, size_t count) {
    for (size_t done = 0, held; done < count; done += held) {
        ergi_round_work rounds[HELD_ROUNDS] = {0};
        erg_energy energies[HELD_ROUNDS];
        held = done ? 2 : count < HELD_ROUNDS ? count : HELD_ROUNDS;
        for (size_t i = 0; i < held; i++)
            energies[i] = run_round(w, &rounds[i]);
        w->costs = ergi_step_costs_fit(&w->history);
        for (size_t i = 0; i < held; i++) {
            assert_ok(ergi_requests_share(&w->requests, &rounds[i], &energies[i], &w->costs));
            ergi_round_work_free(&rounds[i]);
        }
    }
}

static void add_score(score *sum, world *w) {
    assert_ok(ergi_requests_finish_all(&w->requests));
    const ergi_request_results *all = &w->requests.finished;
    double joules = 0, tokens = 0;
    for (const erg_request_energy *r = all->items; r < all->items + all->count; r++) {
        joules += r->joules;
        tokens += (double)(r->prefill_tokens + r->decode_tokens);
    }
    assert_near(joules, w->measured_joules, 1e-9 * joules);
    for (const erg_request_energy *r = all->items; r < all->items + all->count; r++) {
        double truth = w->truths[r->id];
        double by_tokens = joules * (double)(r->prefill_tokens + r->decode_tokens) / tokens;
        /* Each server counts alike, however many requests it had. */
        sum->requests += 1 / (double)all->count;
        sum->covered += (fabs(r->joules - truth) <= r->joules_error) / (double)all->count;
        sum->joules += truth / joules;
        sum->misplaced += fabs(r->joules - truth) / 2 / joules;
        sum->misplaced_by_tokens += fabs(by_tokens - truth) / 2 / joules;
        sum->errors += r->joules_error / joules;
    }
}

static score score_servers(size_t rounds, uint64_t servers, double bend) {
    score sum = {0};
    for (uint64_t seed = 1; seed <= servers; seed++) {
        world *w = make_world(seed + 1000 * rounds);
        w->batcher.bend = bend;
        run_rounds(w, rounds);
        add_score(&sum, w);
        free_world(w);
    }
    printf("%zu rounds: %.1f%% covered by %.1f%%; %.1f%% misplaced, and %.1f%% by tokens\n", rounds,
           100 * sum.covered / sum.requests, 100 * sum.errors / sum.joules,
           100 * sum.misplaced / sum.joules, 100 * sum.misplaced_by_tokens / sum.joules);
    return sum;
}

static void intervals_hold_from_the_first_round(void **state) {
    const size_t lengths[] = {1, 3, 8, 32};
    for (size_t i = 0; i < ERGI_COUNT_OF(lengths); i++) {
        score sum = score_servers(lengths[i], 100, 0);
        assert_true(sum.covered >= 0.93 * sum.requests);
    }
}

static void a_minute_gives_narrow_intervals_that_hold(void **state) {
    score sum = score_servers(200, 40, 0);
    assert_true(sum.covered >= 0.93 * sum.requests);
    assert_true(sum.errors < 0.25 * sum.joules);
    assert_true(sum.misplaced < 0.03 * sum.joules);
    assert_true(sum.misplaced < sum.misplaced_by_tokens / 4);
}

static void intervals_hold_where_costs_are_not_linear(void **state) {
    score sum = score_servers(200, 40, 0.15);
    assert_true(sum.covered >= 0.9 * sum.requests);
}

static void the_costs_intervals_hold(void **state) {
    int covered = 0, count = 0;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        world *w = make_world(seed);
        run_rounds(w, 64);
        for (erg_cost_kind c = 0; c <= ERG_COST_MASKED_PAIR; c++, count++)
            covered += fabs(w->costs.joules[c] - w->batcher.costs[c]) <=
                       ergi_step_cost_error(&w->costs, c);
        free_world(w);
    }
    assert_in_range(covered, 93 * count / 100, count);
}

static void a_stall_does_not_bend_the_costs(void **state) {
    world *w = make_world(7);
    run_rounds(w, 100);
    ergi_step_costs before = w->costs;
    ergi_cost_history_add(&w->history, &(ergi_cost_row){{1, 500, 0, 0, 125250}, 30, 4000, 4, 0});
    ergi_step_costs after = ergi_step_costs_fit(&w->history);
    for (erg_cost_kind c = 0; c <= ERG_COST_MASKED_PAIR; c++)
        assert_near(after.joules[c], before.joules[c], ergi_step_cost_error(&before, c) / 4);
    assert_near(after.misfit, before.misfit, before.misfit / 2);
    free_world(w);
}

static void two_million_requests_leave_nothing_behind(void **state) {
    enum { BATCH = 500, ROUNDS = 4000 };
    ergi_requests requests = {0};
    ergi_step_costs costs = {0};
    erg_request_step step[BATCH];
    erg_energy energy = measured(100, 0.3);
    for (uint64_t n = 0; n < ROUNDS; n++) {
        ergi_round_work round = {0};
        for (uint64_t i = 0; i < BATCH; i++)
            step[i] = (erg_request_step){n * BATCH + i, 10, 0};
        assert_ok(ergi_round_work_add_step(&round, step, BATCH));
        for (uint64_t i = 0; n && i < BATCH; i++)
            assert_ok(ergi_round_work_add_finish(&round, (n - 1) * BATCH + i));
        assert_ok(ergi_requests_share(&requests, &round, &energy, &costs));
        assert_int_equal(requests.finished.count, n ? BATCH : 0);
        requests.finished.count = 0;
        ergi_round_work_free(&round);
    }
    assert_in_range(requests.open.capacity + requests.finished.capacity, 0, 8 * BATCH);
    ergi_requests_free(&requests);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_hold_from_the_first_round),
        cmocka_unit_test(a_minute_gives_narrow_intervals_that_hold),
        cmocka_unit_test(intervals_hold_where_costs_are_not_linear),
        cmocka_unit_test(the_costs_intervals_hold),
        cmocka_unit_test(a_stall_does_not_bend_the_costs),
        cmocka_unit_test(two_million_requests_leave_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
