/* Keeps the loops of --replay in the user's cache folder, in a file for each board. The injector
 * reads them, and gpuerg/channel.h has their form. */
#ifndef CLI_RUN_REMEMBERED_H
#define CLI_RUN_REMEMBERED_H

#include "analysis/profile.h"

/* In the arena; NULL if there is no cache folder. */
const char *cli_remembered_folder(void);

/* Forgets a board's loops once its driver or its power limit has changed. */
void cli_remembered_drop_stale(const run_summary *summary);

void cli_remember_loops(const kernel_profile *profile);

#endif
