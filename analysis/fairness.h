/* Whether two results can be held against each other: both runs succeeded, are whole, and cover the
 * same GPUs. */
#ifndef ANALYSIS_FAIRNESS_H
#define ANALYSIS_FAIRNESS_H

#include "store/result.h"

/* Why they cannot, or "". Adds a warning for each way in which they differ. */
const char *find_unfairness(const energy_result results[2], warning_list *warnings);

/* The first warning that says that some of the GPUs' energy is missing, or NULL. */
const warning_entry *find_loss(warning_list warnings);

#endif
