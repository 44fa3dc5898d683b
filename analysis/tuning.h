/* From a search to its result, and what follows from a result's configurations. */
#ifndef ANALYSIS_TUNING_H
#define ANALYSIS_TUNING_H

#include "store/tuning.h"

/* What was searched. */
typedef struct {
    const erg_tune_problem *problem;
    const bool *has_strings; /* for each parameter with words: they are not all numbers */
    const erg_tune_options *options;
} tuning_space;

tuning_result tuning_of_kernel(const tuning_space *space, const erg_device_identity *device,
                               const erg_tuning *tuning);

/* What any search starts from, with room for all its configurations. */
tuning_result tuning_start(unsigned shape, const tuning_space *space, erg_tune_objective objective,
                           size_t configuration_count);
tuning_configuration *tuning_add(tuning_result *result, const tuning_space *space, size_t index,
                                 const erg_tune_configuration *configuration);
/* Ranks it, sets the saving, and warns if it left configurations untried. `advice` follows the
 * warning that it was interrupted. */
void tuning_finish(tuning_result *result, const char *advice);

/* Sets the winner, the ties and the front. Returns NULL, or the cause of a failure, which the
 * caller frees. */
char *tuning_rank(tuning_result *result);

/* The winner against the reference, as `measured_in` has the two. */
void tuning_set_saving(tuning_result *result, const tuning_result *measured_in);

/* `method` is that of `after`. */
measured_saving saving_between(const erg_tune_figures *before, const erg_tune_figures *after,
                               erg_method method);

#endif
