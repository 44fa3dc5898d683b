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

/* A buffer, and how it is judged. */
typedef struct {
    erg_tune_argument argument;
    erg_type type;
    ergi_tolerance tolerance;
} ergi_output;

/* ERG_ERROR_INVALID_ARGUMENT describes the first element that differs. */
erg_status ergi_output_compare(const ergi_output *output, const void *expected, const void *actual);

/* Whether a kernel that left the buffer alone would be found wrong. Fails if what the reference
 * left would hide a fault: a NaN of its own making, or an output that it never wrote. */
erg_status ergi_output_vet(const ergi_output *output, const void *expected, bool *shows_work);

#endif
