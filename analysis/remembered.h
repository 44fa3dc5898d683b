/* Keeps the loops of --replay in the user's cache folder, in a file for each board. The injector
 * reads them, and gpuerg/channel.h has their form. */
#ifndef ANALYSIS_REMEMBERED_H
#define ANALYSIS_REMEMBERED_H

#include "analysis/profile.h"

/* In the arena; NULL if there is no cache folder. */
const char *remembered_folder(void);

/* Forgets a board's loops once its driver or its power limit has changed. */
void remembered_drop_stale(const run_summary *summary);

/* If not, erg_last_error() says why. */
bool remember_loops(const kernel_profile *profile);

#endif
