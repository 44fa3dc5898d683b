/* A device's work per joule, and how figures of different standing compare. */
#ifndef ERGI_MODEL_EFFICIENCY_H
#define ERGI_MODEL_EFFICIENCY_H

#include <gpuerg/calibration.h>

/* What the drivers report; NaN where they do not. */
typedef struct {
    erg_device_kind kind;
    double peak_flops_per_second;
    double peak_bytes_per_second;
    double power_limit_watts;
} ergi_rating;

/* Single-precision multiply-adds per clock of an NVIDIA multiprocessor; NaN for a major below 3. */
double ergi_nvidia_lanes(int major, int minor);

erg_efficiency ergi_efficiency(const ergi_rating *rating, const erg_calibration *calibration,
                               erg_bound bound);

typedef struct {
    erg_device_kind kind;
    erg_efficiency efficiency;
} ergi_contender;

/* A strict weak order, as erg_device_rank() describes it. */
bool ergi_ranks_before(const ergi_contender *a, const ergi_contender *b);

#endif
