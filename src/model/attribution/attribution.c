/* A tracer's work as the estimator's. It holds the readings back, and hands them on behind the
 * work. */
#include "base/error.h"
#include "base/sized.h"
#include "model/attribution/priors.h"
#include "model/attribution/shares.h"

#include <gpuerg_private.h>

#include <stdlib.h>

typedef enum { TAKES_READINGS, TAKES_WORK, FAILED, SOLVED } stage;

struct erg_attribution {
    stage stage;
    double start;
    double end;
    double last_start; /* of the work, before it was cut to those */
    ERGI_ARRAY(erg_reading) readings;
    size_t next_reading;
    ERGI_ARRAY(erg_replay) replays;
    ergi_timeline timeline;
    ergi_estimator estimator;
    ergi_sweep sweep;
    ergi_priors priors;
    ergi_shares shares;
};

static erg_status check_times(double start, double end) {
    const double latest = 1e10;
    if (start >= -latest && start <= end && end <= latest)
        return ERG_OK;
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "nothing can run from %g s to %g s", start, end);
}

static erg_status check_key(size_t key) {
    if (key < ERG_MAX_ATTRIBUTION_KEYS)
        return ERG_OK;
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "key %zu is not below %d", key,
                     ERG_MAX_ATTRIBUTION_KEYS);
}

static erg_status check_account(const erg_attribution *attribution, size_t account) {
    if (account < attribution->sweep.accounts.count)
        return ERG_OK;
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the attribution has no account %zu", account);
}

static erg_status check_stage(const erg_attribution *attribution, stage earliest, stage latest) {
    ERGI_REQUIRE(attribution);
    if (attribution->stage >= earliest && attribution->stage <= latest)
        return ERG_OK;
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                     "an attribution takes readings and replays, then work, is solved once, and "
                     "only then gives shares");
}

static erg_status cut(void *work, ergi_window *window, double start, double end) {
    return ergi_sweep_cut(&((erg_attribution *)work)->sweep, window, start, end);
}

static void expect(void *work, ergi_window *window) {
    erg_attribution *attribution = work;
    ergi_priors_expect(&attribution->priors, &attribution->sweep, window);
}

static erg_status fold(void *work, ergi_window *window, double until, double kept_from) {
    erg_attribution *attribution = work;
    (void)until;
    ERGI_TRY(ergi_shares_claim(&attribution->shares, window));
    ergi_sweep_forget_before(&attribution->sweep, kept_from);
    return ERG_OK;
}

static erg_status measure_loops(erg_attribution *attribution) {
    ergi_timeline whole;
    ERGI_TRY(ergi_timeline_init(&whole, &attribution->timeline.model));
    erg_status status = ERG_OK;
    for (size_t i = 0; i < attribution->readings.count && status == ERG_OK; i++)
        status = ergi_timeline_add(&whole, &attribution->readings.items[i]);
    if (status == ERG_OK)
        status = ergi_priors_measure_loops(&attribution->priors, &whole, attribution->replays.items,
                                           attribution->replays.count);
    ergi_timeline_free(&whole);
    return status;
}

/* What fails half way cannot be done again. */
static erg_status go_on(erg_attribution *attribution, erg_status status) {
    attribution->stage = status == ERG_OK ? TAKES_WORK : FAILED;
    return status;
}

static erg_status start_taking_work(erg_attribution *attribution) {
    ERGI_TRY(check_stage(attribution, TAKES_READINGS, TAKES_WORK));
    bool has_loops = attribution->stage == TAKES_READINGS && attribution->replays.count > 0;
    return go_on(attribution, has_loops ? measure_loops(attribution) : ERG_OK);
}

/* Hands on the readings that can show no work that is yet to come. */
static erg_status catch_up(erg_attribution *attribution) {
    const double margin = 0.5;
    for (; attribution->next_reading < attribution->readings.count; attribution->next_reading++) {
        const erg_reading *reading = &attribution->readings.items[attribution->next_reading];
        if (reading->start > attribution->sweep.now - margin)
            break;
        ERGI_TRY(ergi_estimator_add_reading(&attribution->estimator, reading));
    }
    return ERG_OK;
}

erg_status erg_attribution_create(const erg_sensor_model *model, double start, double end,
                                  erg_attribution **attribution) {
    ERGI_REQUIRE(attribution);
    *attribution = NULL;
    ERGI_REQUIRE(model);
    ERGI_TRY(check_times(start, end));
    erg_sensor_model whole;
    ergi_timeline timeline;
    ERGI_TRY(ERGI_SIZED_READ(&whole, model));
    ERGI_TRY(ergi_timeline_init(&timeline, &whole));
    erg_attribution *created = calloc(1, sizeof *created);
    if (!created)
        return ERGI_OUT_OF_MEMORY();
    static const ergi_work_ops ops = {cut, expect, fold};
    created->start = start;
    created->end = end;
    created->last_start = -INFINITY;
    created->timeline = timeline;
    created->sweep = ergi_sweep_start();
    created->shares = (ergi_shares){
        .sweep = &created->sweep, .estimator = &created->estimator, .priors = &created->priors};
    ergi_estimator_init(&created->estimator, &created->timeline, &ops, created);
    *attribution = created;
    return ERG_OK;
}

void erg_attribution_destroy(erg_attribution *attribution) {
    if (!attribution)
        return;
    ergi_shares_free(&attribution->shares);
    ergi_sweep_free(&attribution->sweep);
    ergi_estimator_free(&attribution->estimator);
    ergi_timeline_free(&attribution->timeline);
    ergi_priors_free(&attribution->priors);
    free(attribution->readings.items);
    free(attribution->replays.items);
    free(attribution);
}

erg_status erg_attribution_add_readings(erg_attribution *attribution, const erg_reading *readings,
                                        size_t count) {
    ERGI_TRY(check_stage(attribution, TAKES_READINGS, TAKES_READINGS));
    if (count)
        ERGI_REQUIRE(readings);
    for (size_t i = 0; i < count; i++)
        if (!ERGI_PUSH(&attribution->readings, readings[i]))
            return ERGI_OUT_OF_MEMORY();
    return ERG_OK;
}

erg_status erg_attribution_add_replay(erg_attribution *attribution, const erg_replay *replay) {
    ERGI_TRY(check_stage(attribution, TAKES_READINGS, TAKES_READINGS));
    ERGI_REQUIRE(replay);
    erg_replay whole;
    ERGI_TRY(ERGI_SIZED_READ(&whole, replay));
    ERGI_TRY(check_times(whole.start, whole.end));
    if (whole.launches != 0 && !(whole.launches > 0 && whole.launch_seconds >= 1e-9 &&
                                 whole.launch_seconds <= 1e6 && whole.start <= whole.loop_start &&
                                 whole.loop_start < whole.loop_end && whole.loop_end <= whole.end))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "a replay's loop has launches that take time, and lies within the replay");
    ERGI_TRY(ergi_estimator_add_replay(&attribution->estimator,
                                       fmax(whole.start, attribution->start),
                                       fmin(whole.end, attribution->end)));
    return ERGI_PUSH(&attribution->replays, whole) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

erg_status erg_attribution_expect(erg_attribution *attribution, size_t key,
                                  const erg_activity *activity) {
    ERGI_TRY(check_stage(attribution, TAKES_READINGS, TAKES_READINGS));
    ERGI_REQUIRE(activity);
    ERGI_TRY(check_key(key));
    ergi_expectation counted = {ERGI_TERM_EXPECTED, erg_activity_watts(activity),
                                activity->deviation, activity->seconds > 0};
    /* Work that was barely sampled can be given a neighbour's counts, and so any rate. */
    const double most_watts = 2000;
    if (!(counted.watts >= 0 && counted.watts < most_watts && counted.deviation > 0))
        return ERG_OK;
    return ergi_priors_add_counted(&attribution->priors, key, counted);
}

erg_status erg_attribution_set_size(erg_attribution *attribution, size_t key, erg_launch_size size,
                                    const char *architecture) {
    ERGI_TRY(check_stage(attribution, TAKES_READINGS, TAKES_READINGS));
    ERGI_REQUIRE(architecture);
    ERGI_TRY(check_key(key));
    if (!(size.blocks > 0))
        return ERGI_INVALID("a launch has at least one block");
    return ergi_priors_set_size(&attribution->priors, key, size, architecture);
}

erg_status erg_attribution_add_account(erg_attribution *attribution, size_t key, size_t *account) {
    ERGI_TRY(check_stage(attribution, TAKES_READINGS, TAKES_WORK));
    ERGI_REQUIRE(account);
    ERGI_TRY(check_key(key));
    ERGI_TRY(ergi_sweep_add_account(&attribution->sweep, key));
    *account = attribution->sweep.accounts.count - 1;
    return ERG_OK;
}

erg_status erg_attribution_remember(erg_attribution *attribution, size_t key, double dynamic_watts,
                                    double launch_seconds) {
    ERGI_TRY(check_stage(attribution, TAKES_READINGS, TAKES_READINGS));
    ERGI_TRY(check_key(key));
    if (!(dynamic_watts >= 0 && dynamic_watts < 1e4 && launch_seconds >= 1e-9 &&
          launch_seconds <= 1e6))
        return ERGI_INVALID("a remembered loop has a power, and launches that take time");
    return ergi_priors_remember(&attribution->priors, key, dynamic_watts, launch_seconds);
}

erg_status erg_attribution_add_work(erg_attribution *attribution, size_t account, double start,
                                    double end) {
    ERGI_TRY(start_taking_work(attribution));
    ERGI_TRY(check_account(attribution, account));
    ERGI_TRY(check_times(start, end));
    if (start < attribution->last_start)
        return ERGI_INVALID("work must come in order of its start");
    attribution->last_start = start;
    start = start > attribution->start ? start : attribution->start;
    end = end < attribution->end ? end : attribution->end;
    if (end <= start)
        return ERG_OK;
    ERGI_TRY(ergi_sweep_add_work(&attribution->sweep, account, start, end));
    return go_on(attribution, catch_up(attribution));
}

erg_status erg_attribution_mark_mixed(erg_attribution *attribution, size_t account) {
    ERGI_TRY(check_stage(attribution, TAKES_READINGS, TAKES_WORK));
    ERGI_TRY(check_account(attribution, account));
    ergi_sweep *sweep = &attribution->sweep;
    sweep->keys.items[sweep->accounts.items[account].key].is_mixed = true;
    return ERG_OK;
}

static double replayed_share(const erg_attribution *attribution) {
    double replayed = 0;
    double all = 0;
    for (size_t key = 0; key < attribution->sweep.keys.count; key++) {
        double seconds = attribution->sweep.keys.items[key].seconds[ERGI_OWN];
        replayed += isnan(ergi_priors_loop_watts(&attribution->priors, key)) ? 0 : seconds;
        all += seconds;
    }
    return replayed > 0 ? replayed / all : 0;
}

static erg_status write_energy(erg_energy *theirs, const erg_energy *ours) {
    return theirs ? ERGI_SIZED_WRITE(theirs, ours) : ERG_OK;
}

erg_status erg_attribution_solve(erg_attribution *attribution, const erg_energy *total,
                                 erg_attribution_result *result) {
    ERGI_REQUIRE(total);
    ERGI_REQUIRE(result);
    erg_energy whole_total;
    erg_attribution_result whole;
    ERGI_TRY(ERGI_SIZED_READ(&whole_total, total));
    ERGI_TRY(ERGI_SIZED_READ(&whole, result));
    ERGI_TRY(start_taking_work(attribution));
    attribution->stage = FAILED;
    ERGI_TRY(ergi_sweep_finish(&attribution->sweep));
    ERGI_TRY(catch_up(attribution));
    ERGI_TRY(ergi_estimator_update(&attribution->estimator));
    ERGI_TRY(ergi_shares_claim(&attribution->shares, &attribution->estimator.window));
    ergi_balance balance =
        ergi_shares_settle(&attribution->shares, &whole_total, attribution->start, attribution->end,
                           attribution->priors.idle.watts);
    attribution->stage = SOLVED;

    ERGI_TRY(write_energy(whole.work, &balance.work));
    ERGI_TRY(write_energy(whole.idle, &balance.idle));
    ERGI_TRY(write_energy(whole.replay, &balance.replay));
    whole.closure = balance.closure;
    whole.replayed_share = replayed_share(attribution);
    whole.unresolved_share = balance.unresolved_share;
    whole.aliasing_joules = balance.aliasing_joules;
    return ERGI_SIZED_WRITE(result, &whole);
}

erg_status erg_attribution_energy(erg_attribution *attribution, const size_t *accounts,
                                  size_t count, erg_energy *energy) {
    ERGI_TRY(check_stage(attribution, SOLVED, SOLVED));
    if (count)
        ERGI_REQUIRE(accounts);
    for (size_t i = 0; i < count; i++)
        ERGI_TRY(check_account(attribution, accounts[i]));
    erg_energy share = ergi_shares_of(&attribution->shares, accounts, count);
    return ERGI_SIZED_WRITE(energy, &share);
}

erg_status erg_attribution_replay_power(erg_attribution *attribution, size_t key, double *watts) {
    ERGI_TRY(check_stage(attribution, SOLVED, SOLVED));
    ERGI_REQUIRE(watts);
    *watts = ergi_priors_loop_watts(&attribution->priors, key);
    return ERG_OK;
}
