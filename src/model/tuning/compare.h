/* A configuration's output against the reference's. */
#ifndef ERGI_MODEL_TUNING_COMPARE_H
#define ERGI_MODEL_TUNING_COMPARE_H

#include <gpuerg/tuner.h>

/* Fills an output before a launch. Repeated, it is a NaN that no arithmetic produces. */
enum { ERGI_UNWRITTEN_BYTE = 0xFF };

typedef struct {
    double relative; /* 0 for the default of the type */
    double absolute;
} ergi_tolerance;

/* ERG_ERROR_INVALID_ARGUMENT describes the first element that differs. */
erg_status ergi_output_compare(const erg_tune_argument *argument, ergi_tolerance tolerance,
                               const void *expected, const void *actual);

/* Whether the reference changed the buffer. Fails if what it left would hide a fault: a NaN of its
 * own making, or an output that it never wrote. */
erg_status ergi_output_vet(const erg_tune_argument *argument, const void *expected,
                           bool *is_changed);

#endif
