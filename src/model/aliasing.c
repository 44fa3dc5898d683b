#include "model/aliasing.h"

#include <complex.h>
#include <math.h>

void ergi_aliasing_add_edge(ergi_aliasing *aliasing, const erg_sensor_model *model, double time,
                            double _Complex step_watts) {
    double period = model->power_period_seconds, lag = model->power_lag_seconds;
    double phase = 2 * M_PI * fmod(time, period) / period;
    double _Complex turn = cos(phase) + sin(phase) * I;
    for (int m = 0; m < ERGI_HARMONICS; m++) {
        double omega = 2 * M_PI * (m + 1) / period;
        step_watts *= turn;
        aliasing->joules[m] +=
            (float _Complex)(step_watts / (omega * sqrt(1 + omega * lag * omega * lag)));
    }
}

static double variance_of(const ergi_aliasing *aliasing) {
    double squares = 0;
    for (int m = 0; m < ERGI_HARMONICS; m++) {
        double real = crealf(aliasing->joules[m]), imaginary = cimagf(aliasing->joules[m]);
        squares += real * real + imaginary * imaginary;
    }
    return 2 * squares;
}

void ergi_aliasing_sum_add(ergi_aliasing_sum *sum, const ergi_aliasing *cell, double share) {
    for (int m = 0; m < ERGI_HARMONICS; m++)
        sum->together.joules[m] += (float)share * cell->joules[m];
    sum->variance_apart += share * share * variance_of(cell);
}

ergi_aliasing_error ergi_aliasing_sum_error(const ergi_aliasing_sum *sum) {
    /* Edges at random times exceed this many times their variance in one sum of fifty. */
    const double by_chance = 4;
    double variance = variance_of(&sum->together);
    double explained = fmin(variance, by_chance * sum->variance_apart);
    return (ergi_aliasing_error){fdim(explained, sum->variance_apart), sqrt(variance - explained)};
}
