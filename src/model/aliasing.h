/* NVIDIA's counter and its power samples both look at the power once a period, through their lag.
 * What they miss of one edge of the work they make up at another, unless the edges keep step with
 * them, as under a timer of 50 or 100 Hz. The phase at which the counter looks is not known, so the
 * error is kept as a Fourier series over that phase: edges in step add up in it, and others do
 * not. */
#ifndef ERGI_MODEL_ALIASING_H
#define ERGI_MODEL_ALIASING_H

#include <gpuerg/analysis.h>

/* Up to 1 kHz, where the sensor's lag leaves under 1%. */
enum { ERGI_HARMONICS = 20 };

/* Of one cell. Starts as {0}. */
typedef struct {
    float _Complex joules[ERGI_HARMONICS];
} ergi_aliasing;

/* The step's real part is the fitted one, and its imaginary part a standard deviation of that. */
void ergi_aliasing_add_edge(ergi_aliasing *aliasing, const erg_sensor_model *model, double time,
                            double _Complex step_watts);

/* Of several cells. Starts as {0}. */
typedef struct {
    ergi_aliasing together;
    double variance_apart;
} ergi_aliasing_sum;

void ergi_aliasing_sum_add(ergi_aliasing_sum *sum, const ergi_aliasing *cell, double share);

/* What the cells' own errors leave out. */
typedef struct {
    double variance; /* of what chance can explain, and so averages out */
    double bias;     /* a standard deviation, of the rest */
} ergi_aliasing_error;

ergi_aliasing_error ergi_aliasing_sum_error(const ergi_aliasing_sum *sum);

#endif
