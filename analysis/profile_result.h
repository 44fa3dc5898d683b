/* The result of a profile. */
#ifndef ANALYSIS_PROFILE_RESULT_H
#define ANALYSIS_PROFILE_RESULT_H

#include "analysis/profile.h"
#include "store/result.h"

/* The warning of a program that never got the injector. */
#define NOT_INJECTED "not_injected"

/* A run's result without the replays, and with the traced work. */
energy_result profile_result(const kernel_profile *profile, row_grouping grouping);

/* Only what it has beyond a run's: its rows, counts and warnings, and the balance of its GPUs. */
void profile_add_to(energy_result *result, const kernel_profile *profile, row_grouping grouping);

/* The factor on the accounts' `step_joules` by which they fit that result's step; NaN without one.
 */
double profile_step_scale(const kernel_profile *profile, const energy_result *result);

#endif
