/* The time in which a GPU had no work belongs to the range that its host was in. */
#ifndef ANALYSIS_GAPS_H
#define ANALYSIS_GAPS_H

#include "analysis/profile.h"

/* Adds the gaps and the counts to the rows of the ranges' work, and a row for each range that had
 * only gaps. */
void gaps_add_to(row_table *ranges, const kernel_profile *profile);

/* Leaves a range's row with its work alone. */
void gaps_leave_out(energy_row *range);

#endif
