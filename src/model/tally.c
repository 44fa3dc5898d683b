#include "model/tally.h"

#include "model/energy.h"
#include "model/heat.h"
#include "model/statistics.h"

void ergi_tally_add(ergi_tally *sum, const ergi_tally *part) {
    sum->seconds += part->seconds;
    sum->seen_seconds += part->seen_seconds;
    sum->sampled_seconds += part->sampled_seconds;
    sum->shared_seconds += part->shared_seconds;
    sum->concurrent_seconds += part->concurrent_seconds;
    sum->throttled_seconds += part->throttled_seconds;
    sum->joules += part->joules;
    sum->variance += part->variance;
    sum->power_error += part->power_error;
    sum->idle_joules += part->idle_joules;
    sum->idle_seconds += part->idle_seconds;
    sum->peak_watts = fmax(sum->peak_watts, part->peak_watts);
    sum->compared_counted_joules += part->compared_counted_joules;
    sum->compared_sampled_joules += part->compared_sampled_joules;
    sum->sample_count += part->sample_count;
    sum->warnings |= part->warnings;
}

void ergi_tally_add_samples(ergi_tally *tally, const ergi_timeline *timeline, double start,
                            double end) {
    const ergi_series *samples = &timeline->samples;
    for (size_t i = ERGI_FIRST_FROM(samples, start);
         i < samples->count && samples->items[i].time < end; i++) {
        tally->sample_count++;
        tally->peak_watts = fmax(tally->peak_watts, samples->items[i].value);
    }
}

static uint32_t plausibility_warnings(const erg_energy *energy, const erg_sensor_model *model) {
    uint32_t warnings = 0;
    /* Boards overshoot their limit for moments, and processors for many seconds. */
    double least_joules = energy->joules - energy->joules_error;
    if (least_joules > 2 * energy->power_limit_watts * energy->seconds ||
        (energy->seconds > 0.1 && energy->peak_watts > 3 * energy->power_limit_watts))
        warnings |= ERG_WARNING_IMPLAUSIBLE_POWER;
    /* The two sources lag differently, so they may differ by what the edges hold. */
    double edges = model->power_window_seconds + 2 * model->power_period_seconds +
                   model->power_lag_seconds + model->counter_lag_seconds;
    if (fabs(energy->integrated_joules - energy->joules) >
        0.15 * energy->joules + edges * energy->peak_watts)
        warnings |= ERG_WARNING_SENSORS_DISAGREE;
    return warnings;
}

static void note_throttling(erg_energy *energy, const ergi_tally *tally) {
    const double notable_share = 0.05;
    if (tally->throttled_seconds > notable_share * tally->seen_seconds)
        energy->throttled_share = fmin(tally->throttled_seconds / tally->seen_seconds, 1);
    else
        energy->warnings &= ~(uint32_t)ERG_WARNING_THROTTLED;
}

static erg_energy energy_of(const ergi_tally *tally, const ergi_timeline *timeline, bool is_work) {
    const erg_sensor_model *model = &timeline->model;
    erg_energy energy = ergi_unknown_energy(tally->seconds, tally->warnings | model->warnings);
    energy.power_limit_watts = model->power_limit_watts;
    note_throttling(&energy, tally);
    if (!(tally->seen_seconds > 0 && tally->seconds > 0)) {
        energy.warnings |= ERG_WARNING_SENSOR_GAP;
        return energy;
    }
    energy.method = tally->sampled_seconds > 0.5 * tally->seen_seconds ? ERG_METHOD_SAMPLES
                                                                       : ERG_METHOD_COUNTER;
    energy.sample_count = tally->sample_count;
    if (tally->idle_seconds > 0)
        energy.idle_watts = tally->idle_joules / tally->idle_seconds;
    /* Noise can swamp very short work, but no work costs nothing. */
    double least_watts = is_work ? fmax(energy.idle_watts / 2, 0.001) : 0;
    energy.mean_watts = fmax(tally->joules / tally->seen_seconds, least_watts);
    energy.peak_watts = fmax(tally->peak_watts, energy.mean_watts);

    /* The sensor is always a little behind: that much is taken at the mean power. */
    double unseen = fmax(0, tally->seconds - tally->seen_seconds);
    double behind = ergi_response_backlog(ergi_timeline_response(timeline), INFINITY) + 0.005;
    bool has_gap = unseen > fmax(behind, 1e-8 * tally->seconds) || unseen > 2 * tally->seen_seconds;
    double measured_seconds = has_gap ? tally->seen_seconds : tally->seconds;
    double unseen_watts = fmax(energy.peak_watts, has_gap ? model->power_limit_watts : 0);
    energy.coverage = measured_seconds / tally->seconds;
    energy.warnings |= has_gap ? ERG_WARNING_SENSOR_GAP : 0;
    energy.joules = energy.mean_watts * measured_seconds;
    energy.joules_error = ERGI_Z95 * hypot(sqrt(tally->variance), tally->power_error) +
                          unseen * unseen_watts * (has_gap ? 1 : 0.5);
    energy.joules_error +=
        tally->sampled_seconds * ergi_timeline_unseen_watts(timeline, energy.mean_watts,
                                                            energy.idle_watts, energy.peak_watts);
    if (!isnan(energy.idle_watts))
        energy.dynamic_joules = fmax(0, energy.joules - energy.idle_watts * measured_seconds);
    if (tally->compared_counted_joules > 0)
        energy.integrated_joules =
            energy.joules * tally->compared_sampled_joules / tally->compared_counted_joules;
    energy.warnings |= plausibility_warnings(&energy, model);
    if (energy.seconds < ergi_timeline_resolution(timeline) &&
        energy.joules_error > 0.25 * energy.joules)
        energy.warnings |= ERG_WARNING_TOO_SHORT;
    return energy;
}

erg_energy ergi_tally_energy(const ergi_tally *tally, const ergi_timeline *timeline) {
    return energy_of(tally, timeline, false);
}

erg_energy ergi_tally_work_energy(const ergi_tally *tally, const ergi_timeline *timeline,
                                  double heat_share) {
    erg_energy energy = energy_of(tally, timeline, true);
    if (energy.method == ERG_METHOD_NONE)
        return energy;
    double heating = isnan(energy.dynamic_joules) ? energy.joules : energy.dynamic_joules;
    energy.joules_error =
        hypot(energy.joules_error, ergi_heat_doubt(heat_share, heating, energy.seconds));
    if (tally->shared_seconds <= 0.05 * tally->seen_seconds)
        return energy;
    energy.method = ERG_METHOD_ATTRIBUTED;
    if (ERGI_Z95 * tally->power_error > 0.15 * energy.joules)
        energy.warnings |= ERG_WARNING_TIME_SHARED;
    return energy;
}
