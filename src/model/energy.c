#include "model/energy.h"

#include "base/error.h"
#include "base/sized.h"
#include "model/statistics.h"

#include <math.h>

erg_energy ergi_unknown_energy(double seconds, uint32_t warnings) {
    return (erg_energy){
        .size = sizeof(erg_energy),
        .joules = NAN,
        .joules_error = NAN,
        .dynamic_joules = NAN,
        .seconds = seconds,
        .mean_watts = NAN,
        .peak_watts = NAN,
        .idle_watts = NAN,
        .power_limit_watts = NAN,
        .integrated_joules = NAN,
        .method = ERG_METHOD_NONE,
        .warnings = warnings,
    };
}

erg_energy ergi_modelled_energy(double seconds, const erg_power_profile *profile) {
    double active = profile->active_watts;
    erg_energy energy = ergi_unknown_energy(seconds, ERG_WARNING_MODELLED);
    energy.method = ERG_METHOD_MODELLED;
    energy.joules = active * seconds;
    energy.joules_error = energy.joules_shared_error =
        fmax(active - profile->idle_watts, profile->peak_watts - active) * seconds;
    energy.dynamic_joules = (active - profile->idle_watts) * seconds;
    energy.mean_watts = active;
    energy.peak_watts = profile->peak_watts;
    energy.idle_watts = profile->idle_watts;
    return energy;
}

erg_power_profile ergi_estimated_profile(erg_device_kind kind, double power_limit_watts) {
    /* A desktop processor's and a mid-range card's ratings. The shares are near an H100's, which
     * idles at 122 W and runs plain kernels at 500 W of its 700. */
    double typical_limit = kind == ERG_DEVICE_CPU ? 65 : 250;
    double limit = power_limit_watts > 0 ? power_limit_watts : typical_limit;
    return (erg_power_profile){
        .size = sizeof(erg_power_profile),
        .idle_watts = 0.15 * limit,
        .active_watts = 0.7 * limit,
        .peak_watts = limit,
    };
}

static erg_status integrate_readings(double seconds, const double *watts, size_t count,
                                     double idle_watts, erg_energy *energy) {
    ergi_summary readings = {0};
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(watts[i]) || watts[i] < 0)
            return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "power reading %zu is %g W", i, watts[i]);
        ergi_summary_add(&readings, watts[i]);
    }
    *energy = ergi_unknown_energy(seconds, 0);
    energy->method = ERG_METHOD_SAMPLES;
    energy->joules = readings.mean * seconds;
    energy->joules_error = ergi_summary_error(&readings) * seconds;
    energy->mean_watts = readings.mean;
    energy->peak_watts = readings.max;
    energy->idle_watts = idle_watts;
    if (!isnan(idle_watts))
        energy->dynamic_joules = fmax(0, readings.mean - idle_watts) * seconds;
    energy->coverage = 1;
    energy->sample_count = (int64_t)count;
    return ERG_OK;
}

erg_status erg_energy_from_power(double seconds, const double *watts, size_t count,
                                 const erg_power_profile *profile, erg_energy *energy) {
    if (!isfinite(seconds) || seconds < 0)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the duration is %g s", seconds);
    erg_power_profile known = ergi_estimated_profile(ERG_DEVICE_GPU, NAN);
    if (profile)
        ERGI_TRY(ERGI_SIZED_READ(&known, profile));
    erg_energy result;
    if (count) {
        ERGI_REQUIRE(watts);
        ERGI_TRY(
            integrate_readings(seconds, watts, count, profile ? known.idle_watts : NAN, &result));
    } else if (known.idle_watts >= 0 && known.active_watts >= known.idle_watts &&
               known.peak_watts >= known.active_watts && known.active_watts > 0) {
        result = ergi_modelled_energy(seconds, &known);
    } else {
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                         "a power profile needs 0 <= idle <= active <= peak watts, and active > 0");
    }
    return ERGI_SIZED_WRITE(energy, &result);
}

static double shared_error(const erg_energy *energy) {
    return fmin(fmax(energy->joules_shared_error, 0), energy->joules_error);
}

static double independent_variance(const erg_energy *energy) {
    return ergi_square(energy->joules_error) - ergi_square(shared_error(energy));
}

static bool is_known(const erg_energy *energy) {
    return energy->method != ERG_METHOD_NONE || energy->joules > 0;
}

static erg_energy sum_of(const erg_energy *a, const erg_energy *b) {
    erg_energy sum = *a;
    sum.joules += b->joules;
    if (a->board_joules > 0 || b->board_joules > 0)
        sum.board_joules = fmax(a->board_joules, a->joules) + fmax(b->board_joules, b->joules);
    sum.joules_shared_error = shared_error(a) + shared_error(b);
    sum.joules_error = sqrt(independent_variance(a) + independent_variance(b) +
                            ergi_square(sum.joules_shared_error));
    sum.dynamic_joules += b->dynamic_joules;
    sum.seconds = fmax(a->seconds, b->seconds);
    sum.mean_watts += b->mean_watts;
    sum.peak_watts += b->peak_watts; /* an upper bound: the peaks need not coincide */
    sum.idle_watts += b->idle_watts;
    sum.coverage = fmin(a->coverage, b->coverage);
    bool is_counted = a->sample_count >= 0 && b->sample_count >= 0;
    sum.sample_count = is_counted ? a->sample_count + b->sample_count : -1;
    sum.power_limit_watts += b->power_limit_watts;
    sum.integrated_joules = (isnan(a->integrated_joules) ? a->joules : a->integrated_joules) +
                            (isnan(b->integrated_joules) ? b->joules : b->integrated_joules);
    sum.throttled_share = fmax(a->throttled_share, b->throttled_share);
    sum.method = a->method > b->method ? a->method : b->method;
    return sum;
}

erg_status erg_energy_add(erg_energy *total, const erg_energy *part) {
    ERGI_REQUIRE(total);
    ERGI_REQUIRE(part);
    erg_energy sum;
    erg_energy added;
    ERGI_TRY(ERGI_SIZED_READ(&sum, total));
    ERGI_TRY(ERGI_SIZED_READ(&added, part));
    uint32_t warnings = sum.warnings | added.warnings;
    if (!is_known(&sum))
        sum = added;
    else if (is_known(&added))
        sum = sum_of(&sum, &added);
    sum.warnings = warnings;
    return ERGI_SIZED_WRITE(total, &sum);
}

double erg_co2_kg(double joules, double kg_per_kwh) {
    const double joules_per_kwh = 3.6e6;
    return kg_per_kwh >= 0 ? joules / joules_per_kwh * kg_per_kwh : NAN;
}
