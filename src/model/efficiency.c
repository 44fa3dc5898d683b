#include "model/efficiency.h"

#include "model/energy.h"

#include <math.h>

/* No kernel is sure to reach the peak, so beside a measured figure an estimate counts for less. */
static const double trust_in_estimates = 0.5;

/* From the table of instruction throughput in NVIDIA's CUDA programming guide. */
double ergi_nvidia_lanes(int major, int minor) {
    if (major < 5)
        return major == 3 ? 192 : NAN;
    return major == 7 || ((major == 6 || major == 8) && minor == 0) ? 64 : 128;
}

erg_efficiency ergi_efficiency(const ergi_rating *rating, const erg_calibration *calibration,
                               erg_bound bound) {
    bool is_compute = bound == ERG_BOUND_COMPUTE;
    erg_efficiency it = {
        .size = sizeof it,
        .basis = ERG_EFFICIENCY_MEASURED,
        .work_per_joule = is_compute ? calibration->flops_per_joule : calibration->bytes_per_joule,
        .work_per_joule_error =
            is_compute ? calibration->flops_per_joule_error : calibration->bytes_per_joule_error,
        .work_per_second =
            is_compute ? calibration->flops_per_second : calibration->bytes_per_second,
        .warnings = calibration->warnings,
    };
    if (!isnan(it.work_per_joule))
        return it;
    if (isnan(it.work_per_second))
        it.work_per_second =
            is_compute ? rating->peak_flops_per_second : rating->peak_bytes_per_second;
    double limit = rating->power_limit_watts;
    it.work_per_joule = it.work_per_second / ergi_estimated_profile(rating->kind, limit).peak_watts;
    it.work_per_joule_error = NAN;
    it.basis = limit > 0 ? ERG_EFFICIENCY_ESTIMATED : ERG_EFFICIENCY_GUESSED;
    if (isnan(it.work_per_joule))
        it.basis = ERG_EFFICIENCY_UNKNOWN;
    return it;
}

/* Figures compare only within a tier; the lower comes first. */
static int tier_of(const ergi_contender *it) {
    if (it->efficiency.basis >= ERG_EFFICIENCY_ESTIMATED)
        return 0;
    return (it->efficiency.basis == ERG_EFFICIENCY_GUESSED ? 1 : 3) + (it->kind == ERG_DEVICE_CPU);
}

static double score_of(const ergi_contender *it) {
    bool is_measured = it->efficiency.basis == ERG_EFFICIENCY_MEASURED;
    return it->efficiency.work_per_joule * (is_measured ? 1 : trust_in_estimates);
}

bool ergi_ranks_before(const ergi_contender *a, const ergi_contender *b) {
    return tier_of(a) != tier_of(b) ? tier_of(a) < tier_of(b) : score_of(a) > score_of(b);
}

const char *erg_efficiency_basis_name(erg_efficiency_basis basis) {
    switch (basis) {
    case ERG_EFFICIENCY_MEASURED: return "measured";
    case ERG_EFFICIENCY_ESTIMATED: return "estimated";
    case ERG_EFFICIENCY_GUESSED: return "guessed";
    default: return "unknown";
    }
}
