/* A search's result as JSON, from which its other formats are written. */
#ifndef RENDER_TUNING_JSON_H
#define RENDER_TUNING_JSON_H

#include <gpuerg/tuner.h>

#include <jansson.h>

typedef struct {
    const erg_tune_problem *problem;
    const bool *has_strings; /* for each parameter with words: they are not all numbers */
    const erg_tune_options *options;
    erg_device *device;
    const erg_tuning *tuning;
} finished_search;

json_t *tuning_to_json(const finished_search *search);

/* Appends one, and returns it. Of the search it takes the first two members. */
json_t *tuning_add_configuration(json_t *list, const finished_search *search, size_t index,
                                 const erg_tune_configuration *configuration, erg_method method);

#endif
