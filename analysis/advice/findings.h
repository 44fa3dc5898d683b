/* Applies the rules to a profile. */
#ifndef ANALYSIS_ADVICE_FINDINGS_H
#define ANALYSIS_ADVICE_FINDINGS_H

#include "analysis/profile.h"
#include "store/result.h"

/* Sets the result's findings, largest saving first. It must have all else. */
void findings_add_to(energy_result *result, const kernel_profile *profile);

#endif
