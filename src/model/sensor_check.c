#include "model/sensor_check.h"

#include "base/error.h"
#include "model/calibration_file.h"
#include "model/steady.h"

#include <stdlib.h>

/* The part by which the counter and the power readings may differ. */
static const double agreement = 0.05;
/* The estimator learns a period that is this near the one that it assumes. */
static const double learned_period = 0.04;

typedef struct {
    const ergi_sensor_trial *trial;
    ergi_timeline timeline;
    size_t next;
} replay;

static erg_status replay_until(replay *it, double time) {
    for (; it->next < it->trial->reading_count; it->next++) {
        if (it->trial->readings[it->next].start > time)
            break;
        ERGI_TRY(ergi_timeline_add(&it->timeline, &it->trial->readings[it->next]));
    }
    return ERG_OK;
}

static void add(ergi_findings *findings, const char *name, double assumed, double measured,
                double error, bool differs) {
    findings->items[findings->count++] =
        (erg_sensor_finding){name, assumed, measured, error, differs, {0}};
}

static bool is_off(double measured, double assumed, double part, double error) {
    return fabs(measured - assumed) > part * assumed + error;
}

/* The usual time between samples, or between changes of a reading that is polled. */
static erg_status find_power_period(const ergi_sensor_trial *trial, double *period) {
    double *gaps = malloc((trial->reading_count + 1) * sizeof *gaps);
    if (!gaps)
        return ERGI_OUT_OF_MEMORY();
    size_t count = 0;
    const erg_reading *last = NULL;
    for (size_t i = 0; i < trial->reading_count; i++) {
        const erg_reading *it = &trial->readings[i];
        if (it->kind != ERG_READING_POWER || it->start > trial->steady.start ||
            (last && it->value == last->value && !trial->model.has_history))
            continue;
        if (last)
            gaps[count++] = it->start - last->start;
        last = it;
    }
    /* Polls round each gap, so take the mean of those that hide no repeated value. */
    double median = ergi_median(gaps, count);
    ergi_summary usual = {0};
    for (size_t i = 0; i < count && gaps[i] < 1.7 * median; i++)
        ergi_summary_add(&usual, gaps[i]);
    free(gaps);
    *period = usual.count > 1 ? usual.mean : NAN;
    return ERG_OK;
}

static erg_status check_power(const ergi_sensor_trial *trial, const ergi_step_response *response,
                              const erg_calibration *fit, ergi_findings *findings) {
    const erg_sensor_model *model = &trial->model;
    double period;
    ERGI_TRY(find_power_period(trial, &period));
    /* A reading that is always current changes as often as it is polled. */
    bool has_clock = model->has_history || model->power_window_seconds > 0;
    add(findings, "power_period_seconds", model->power_period_seconds, period, NAN,
        is_off(period, model->power_period_seconds, 0.25, 0) &&
            (has_clock || period > model->power_period_seconds));
    ergi_response assumed = {model->power_lag_seconds, model->power_window_seconds};
    ergi_response found = {fit->power_lag_seconds, 0};
    if (assumed.window > 0) {
        double error;
        ergi_fit_window(response, &found.window, &error);
        add(findings, "power_window_seconds", assumed.window, found.window, error,
            is_off(found.window, assumed.window, 0.2, error));
    } else {
        add(findings, "power_lag_seconds", assumed.lag, found.lag, fit->power_lag_seconds_error,
            is_off(found.lag, assumed.lag, 0.2, fit->power_lag_seconds_error));
    }
    double share = ergi_sampled_share(assumed, model->power_period_seconds);
    double seen = ergi_sampled_share(found, period);
    add(findings, "power_seen_share", share, seen, NAN, seen < 0.7 * share);
    return ERG_OK;
}

static void check_counter(const erg_sensor_model *model, const erg_calibration *fit,
                          ergi_findings *findings) {
    double period = model->counter_period_seconds;
    add(findings, "counter_period_seconds", period, fit->counter_period_seconds,
        fit->counter_period_seconds_error,
        is_off(fit->counter_period_seconds, period,
               ergi_is_measured_board(model) ? 0.002 : learned_period,
               fmax(fit->counter_period_seconds_error, 0)));
    add(findings, "counter_lag_seconds", model->counter_lag_seconds, fit->counter_lag_seconds,
        fit->counter_lag_seconds_error,
        is_off(ergi_calibrated_model(model, fit).counter_lag_seconds, model->counter_lag_seconds,
               0.2, 0));
}

static erg_status check_response(replay *it, ergi_findings *findings) {
    const ergi_sensor_trial *trial = it->trial;
    ERGI_TRY(replay_until(it, trial->steady.start));
    ergi_step_response response = {
        .since = trial->burst_count ? trial->bursts[0].start - 0.25 : INFINITY,
        .bursts = {.items = (ergi_burst *)trial->bursts, .count = trial->burst_count}};
    erg_status status = ergi_step_response_update(&response, &it->timeline);
    erg_calibration fit = ergi_unknown_calibration();
    ergi_fit_lags(&response, &it->timeline, &fit);
    ergi_fit_period(&it->timeline.clock, &fit);
    if (trial->model.has_counter)
        check_counter(&trial->model, &fit, findings);
    if (status == ERG_OK && (trial->model.has_power || trial->model.has_history))
        status = check_power(trial, &response, &fit, findings);
    response.bursts.items = NULL;
    ergi_step_response_free(&response);
    return status;
}

/* Between the first and the last step that reads saw in that time. */
static double counted_watts(const ergi_sensor_trial *trial, double start, double end) {
    const erg_reading *before = NULL, *first = NULL, *last = NULL;
    for (size_t i = 0; i < trial->reading_count; i++) {
        const erg_reading *read = &trial->readings[i];
        if (read->kind != ERG_READING_COUNTER || read->start < start || read->start > end)
            continue;
        if (before && read->value != before->value) {
            first = first ? first : read;
            last = read;
        }
        before = read;
    }
    return first != last ? (last->value - first->value) / (last->start - first->start) : NAN;
}

/* The counter's energy as a part of the power readings', once both have settled under the load. */
static erg_status compare(replay *it, ergi_burst load, double *ratio) {
    ERGI_TRY(replay_until(it, load.end));
    double settled = load.start + 0.3 + it->trial->model.power_window_seconds;
    ergi_steady_power steady = {.next = settled};
    ERGI_TRY(ergi_steady_update(&steady, &it->timeline));
    erg_energy energy = ergi_steady_energy(&steady, &it->timeline, 1);
    *ratio = it->timeline.drain.is_drained
                 ? counted_watts(it->trial, settled, load.end) / energy.mean_watts
                 : energy.joules / energy.integrated_joules;
    return ERG_OK;
}

static erg_status check_agreement(replay *it, ergi_findings *findings) {
    double steady;
    double polled;
    ERGI_TRY(compare(it, it->trial->steady, &steady));
    ERGI_TRY(compare(it, it->trial->polled, &polled));
    add(findings, "counter_to_power", 1, steady, NAN, is_off(steady, 1, agreement, 0));
    double kept = isnan(steady) ? polled : polled / steady;
    add(findings, "counter_kept_when_polled", 1, kept, NAN, is_off(kept, 1, agreement, 0));
    return ERG_OK;
}

erg_status ergi_sensor_check(const ergi_sensor_trial *trial, ergi_findings *findings) {
    const erg_sensor_model *model = &trial->model;
    replay it = {.trial = trial};
    findings->count = 0;
    ERGI_TRY(ergi_timeline_init(&it.timeline, model));
    erg_status status = check_response(&it, findings);
    if (status == ERG_OK && model->has_counter && (model->has_power || model->has_history))
        status = check_agreement(&it, findings);
    double rejected = (double)it.timeline.rejected.count;
    add(findings, "impossible_readings", 0, rejected, NAN, rejected > 0);
    ergi_timeline_free(&it.timeline);
    return status;
}

static void print_load(FILE *stream, const char *name, ergi_burst load, double origin) {
    fprintf(stream, "%s,%.6f,%.6f,\n", name, load.start - origin, load.end - origin);
}

void ergi_sensor_trial_print(const ergi_sensor_trial *trial, FILE *stream) {
#define PRINT_MEMBER(name) fprintf(stream, #name ",,,%.9g\n", (double)trial->model.name)
    PRINT_MEMBER(has_counter);
    PRINT_MEMBER(has_power);
    PRINT_MEMBER(has_history);
    PRINT_MEMBER(counter_period_seconds);
    PRINT_MEMBER(counter_lag_seconds);
    PRINT_MEMBER(counter_wrap_joules);
    PRINT_MEMBER(power_period_seconds);
    PRINT_MEMBER(power_lag_seconds);
    PRINT_MEMBER(power_window_seconds);
    PRINT_MEMBER(power_delay_seconds);
    PRINT_MEMBER(power_limit_watts);
    PRINT_MEMBER(power_ceiling_watts);
    double origin = trial->burst_count ? trial->bursts[0].start : trial->steady.start;
    for (size_t i = 0; i < trial->burst_count; i++)
        print_load(stream, "burst", trial->bursts[i], origin);
    print_load(stream, "steady", trial->steady, origin);
    print_load(stream, "polled", trial->polled, origin);
    for (const erg_reading *it = trial->readings; it < trial->readings + trial->reading_count; it++)
        fprintf(stream, "%d,%.6f,%.6f,%.15g\n", it->kind, it->start - origin, it->end - origin,
                it->value);
}
