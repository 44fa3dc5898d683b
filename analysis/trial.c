#include "analysis/trial.h"

#define RUN_ALLOWANCE 0.01

erg_tune_figures trial_figures(const energy_row *row, double work) {
    const erg_energy *energy = &row->energy;
    double error = hypot(energy->joules_error / energy->joules, RUN_ALLOWANCE);
    double seconds = energy->seconds / work, joules = energy->joules / work;
    return (erg_tune_figures){seconds, seconds * error, joules, joules * error};
}
