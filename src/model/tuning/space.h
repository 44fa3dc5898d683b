/* The configurations of a tuning problem that meet its constraints, each with its launch. */
#ifndef ERGI_MODEL_TUNING_SPACE_H
#define ERGI_MODEL_TUNING_SPACE_H

#include "base/array.h"
#include "base/text.h"

#include <gpuerg/tuner.h>

enum { ERGI_MOST_PARAMETERS = 64, ERGI_MOST_LOCALS = 8 };

typedef struct {
    erg_range range;
    size_t local_bytes[ERGI_MOST_LOCALS]; /* of the local arguments, in their order */
    bool may_be_reference;
} ergi_launch_shape;

typedef struct {
    size_t parameter_count;
    ERGI_ARRAY(int64_t) values;
    ERGI_ARRAY(uint16_t) levels; /* of each value: its rank, or its place in a list of words */
    ERGI_ARRAY(ergi_launch_shape) shapes; /* one for each configuration */
} ergi_space;

/* Free the space after a failure too. */
erg_status ergi_space_build(ergi_space *space, const erg_tune_problem *problem);
void ergi_space_free(ergi_space *space);

/* A parameter's value as the source sees it. */
void ergi_space_write_value(const erg_tune_problem *problem, size_t parameter, int64_t value,
                            ergi_text *text);

static inline const int64_t *ergi_space_values(const ergi_space *space, size_t index) {
    return &space->values.items[index * space->parameter_count];
}

#endif
