#include "model/tally.h"

#include "model/energy.h"
#include "model/statistics.h"

void ergi_tally_add_share(ergi_tally *sum, const ergi_tally *part, double share) {
    sum->seconds += share * part->seconds;
    sum->seen_seconds += share * part->seen_seconds;
    sum->sampled_seconds += share * part->sampled_seconds;
    sum->shared_seconds += share * part->shared_seconds;
    sum->concurrent_seconds += share * part->concurrent_seconds;
    sum->throttled_seconds += share * part->throttled_seconds;
    sum->joules += share * part->joules;
    sum->variance += share * part->variance;
    sum->unbent_joules += share * part->unbent_joules;
    sum->heating_joules += share * part->heating_joules;
    sum->noise_error += share * part->noise_error;
    sum->noise_variance += share * share * part->noise_variance;
    sum->pooled_error += share * part->pooled_error;
    sum->aliasing_error += share * part->aliasing_error;
    sum->read_watts += share * part->read_watts;
    for (size_t i = 0; i < ERGI_MAX_ORDER; i++)
        sum->power_errors[i] += (float)(share * part->power_errors[i]);
    sum->idle_joules += share * part->idle_joules;
    sum->idle_seconds += share * part->idle_seconds;
    sum->others_idle_joules += share * part->others_idle_joules;
    sum->others_work_joules += share * part->others_work_joules;
    sum->others_bias += share * part->others_bias;
    sum->others_variance += share * part->others_variance;
    sum->peak_watts = fmax(sum->peak_watts, part->peak_watts);
    sum->compared_counted_joules += share * part->compared_counted_joules;
    sum->compared_sampled_joules += share * part->compared_sampled_joules;
    sum->sample_count += part->sample_count;
    sum->warnings |= part->warnings;
}

void ergi_tally_add(ergi_tally *sum, const ergi_tally *part) {
    ergi_tally_add_share(sum, part, 1);
}

static double power_variance(const ergi_tally *tally) {
    double variance = 0;
    for (size_t i = 0; i < ERGI_MAX_ORDER; i++)
        variance += ergi_square(tally->power_errors[i]);
    return variance;
}

void ergi_tally_average_noise(ergi_tally *tally) {
    /* Each reading is in three fits. The model's own faults pass for noise but repeat with the
     * program, so no more than a minute's fits count as independent. */
    const double overlap = 3;
    const double most_independent = 6;
    double whole = power_variance(tally);
    double noise = fmin(ergi_square(tally->noise_error), whole);
    if (noise > 0) {
        double left = overlap * tally->noise_variance / ergi_square(tally->noise_error);
        left = fmin(fmax(left, 1 / most_independent), 1);
        for (size_t i = 0; i < ERGI_MAX_ORDER; i++)
            tally->power_errors[i] *= (float)sqrt(1 - (1 - left) * noise / whole);
    }
    tally->noise_error = tally->noise_variance = 0;
}

static double power_error(const ergi_tally *tally) {
    ergi_tally averaged = *tally;
    ergi_tally_average_noise(&averaged);
    return ERGI_Z95 * sqrt(power_variance(&averaged) + ergi_square(tally->pooled_error));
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

/* The counter and the power readings lag differently, so they may differ by what the edges hold. */
static double edge_seconds(const erg_sensor_model *model) {
    return model->power_window_seconds + 2 * model->power_period_seconds +
           model->power_lag_seconds + model->counter_lag_seconds;
}

/* What the error lacks, since either source may be the faulty one. A little disagreement is all
 * that shows of a mild drain by other programs' reads, or of unmarked work in step with the
 * samples. */
static double disagreement_error(const erg_energy *energy, const erg_sensor_model *model) {
    const double usual_part = 0.002, sampled_edge_seconds = 0.005;
    double joules = fabs(energy->integrated_joules - energy->joules);
    if (energy->warnings & ERG_WARNING_SENSORS_DISAGREE)
        return joules;
    if (!ergi_power_sees_all(model))
        return 0;
    double edges = model->has_history ? sampled_edge_seconds : edge_seconds(model);
    joules -= usual_part * energy->joules + edges * energy->peak_watts;
    /* Two figures that err alike differ by the root of 2 standard deviations. */
    return fmax(ERGI_Z95 / M_SQRT2 * joules - energy->joules_error, 0);
}

static uint32_t plausibility_warnings(const erg_energy *energy, const erg_sensor_model *model) {
    uint32_t warnings = 0;
    /* Boards overshoot their limit for moments, and processors for many seconds. */
    double least_joules = energy->joules - energy->joules_error;
    if (least_joules > 2 * energy->power_limit_watts * energy->seconds ||
        (energy->seconds > 0.1 && energy->peak_watts > 3 * energy->power_limit_watts))
        warnings |= ERG_WARNING_IMPLAUSIBLE_POWER;
    if (fabs(energy->integrated_joules - energy->joules) >
        0.15 * energy->joules + edge_seconds(model) * energy->peak_watts)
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
    energy.joules_shared_error = hypot(power_error(tally), ERGI_Z95 * tally->aliasing_error);
    energy.joules_error = hypot(ERGI_Z95 * sqrt(tally->variance), energy.joules_shared_error) +
                          unseen * unseen_watts * (has_gap ? 1 : 0.5);
    double hidden_joules =
        tally->sampled_seconds * ergi_timeline_unseen_watts(timeline, energy.mean_watts,
                                                            energy.idle_watts, energy.peak_watts);
    hidden_joules +=
        tally->read_watts * ergi_drain_check_unnoticed(&timeline->drain, model, &timeline->samples);
    energy.joules_error += hidden_joules;
    energy.joules_shared_error += hidden_joules;
    if (!isnan(energy.idle_watts))
        energy.dynamic_joules = fmax(0, energy.joules - energy.idle_watts * measured_seconds);
    if (tally->compared_counted_joules > 0)
        energy.integrated_joules =
            energy.joules * tally->compared_sampled_joules / tally->compared_counted_joules;
    energy.warnings |= plausibility_warnings(&energy, model);
    double disputed_joules = disagreement_error(&energy, model);
    energy.joules_error += disputed_joules;
    energy.joules_shared_error += disputed_joules;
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
    double heat_error = heat_share * tally->heating_joules;
    energy.joules_error = hypot(energy.joules_error, heat_error);
    energy.joules_shared_error = hypot(energy.joules_shared_error, heat_error);
    if (tally->shared_seconds <= 0.05 * tally->seen_seconds)
        return energy;
    energy.method = ERG_METHOD_ATTRIBUTED;
    if (power_error(tally) > 0.15 * energy.joules)
        energy.warnings |= ERG_WARNING_TIME_SHARED;
    return energy;
}

void ergi_tally_allow_for_others(const ergi_tally *tally, erg_energy *energy) {
    double others =
        tally->others_idle_joules + tally->others_work_joules + ERGI_Z95 * tally->others_bias;
    if (!(others > 0 && energy->joules > 0))
        return;
    others = fmin(others, energy->joules);
    energy->joules_error = hypot(energy->joules_error, others);
    energy->joules_shared_error = hypot(energy->joules_shared_error, others);
}

void ergi_tally_keep_own(const ergi_tally *tally, erg_energy *energy) {
    /* Turns of this length can fall between the driver's polls. */
    const double unpolled_seconds = 0.4;
    double others = tally->others_idle_joules + tally->others_work_joules;
    if (!(others > 0 && energy->joules > 0)) {
        ergi_tally_allow_for_others(tally, energy);
        return;
    }
    double seconds = energy->joules / energy->mean_watts;
    double unpolled =
        tally->others_work_joules / tally->seen_seconds * fmin(seconds, unpolled_seconds);
    double bias = ERGI_Z95 * tally->others_bias;
    energy->board_joules = energy->joules;
    energy->idle_watts -= fmin(tally->others_idle_joules / tally->seen_seconds, energy->idle_watts);
    energy->mean_watts =
        fmax(energy->mean_watts - others / tally->seen_seconds, fmax(energy->idle_watts, 0.001));
    energy->joules = energy->mean_watts * seconds;
    energy->dynamic_joules = energy->joules - energy->idle_watts * seconds;
    energy->integrated_joules *= energy->joules / energy->board_joules;
    energy->joules_error =
        sqrt(ergi_square(energy->joules_error) + ergi_square(bias) +
             ergi_square(ERGI_Z95) * tally->others_variance + ergi_square(unpolled));
    energy->joules_shared_error = hypot(energy->joules_shared_error, bias);
    energy->method = ERG_METHOD_ATTRIBUTED;
    energy->warnings |= ERG_WARNING_OTHER_PROCESS;
}
