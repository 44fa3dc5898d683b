/* How the energy of GPUs divides into work, idle time and replays. */
#ifndef ANALYSIS_BALANCE_H
#define ANALYSIS_BALANCE_H

#include "analysis/profile.h"
#include "store/result.h"

#define UNTRACED_WORK "untraced_work"

/* Of one GPU. Its work has the closure, and the shares that are unresolved and replayed. */
typedef struct {
    energy_row work;
    energy_row idle;
    energy_row replay;
    double aliasing_joules; /* see erg_attribution_result */
} gpu_balance;

gpu_balance balance_of(const profiled_device *device);

void balance_leave_out_replay(erg_energy *total, const erg_energy *replay);

/* Gives a GPU's total the idle power and the error that were found with its work in view. */
void balance_refine(erg_energy *total, const gpu_balance *balance);

/* Adds those of its rows that are known to the result's tables. */
void balance_add(energy_result *result, const gpu_balance *balance);

/* Once the result has its total, its rows of work and every GPU's balance: adds those up, sets the
 * shares and sorts the tables. */
void balance_finish(energy_result *result, row_grouping grouping, bool is_replayed);

#endif
