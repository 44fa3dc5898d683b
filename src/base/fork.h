/* A child of fork() inherits handles, but not the threads, locks and driver state behind them.
 * Each handle notes the generation that made it, and is refused in any other. */
#ifndef ERGI_BASE_FORK_H
#define ERGI_BASE_FORK_H

#include <gpuerg/core.h>

/* Never 0. It changes in the child of every fork() that follows the first call. */
unsigned ergi_generation(void);

/* Destructors ask this, and leave an inherited handle alone. */
bool ergi_is_inherited(unsigned generation);

/* ERG_ERROR_FORKED for an inherited handle. */
erg_status ergi_check_generation(unsigned generation);

#endif
