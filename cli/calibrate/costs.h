/* Learns the energy of each count of a GPU's hardware counters, from a profile of loads.h. */
#ifndef CLI_CALIBRATE_COSTS_H
#define CLI_CALIBRATE_COSTS_H

#include <gpuerg_private.h>

/* The hidden option with which `gpuerg calibrate` runs the loads, and does nothing else. */
#define CLI_LOADS_OPTION "loads"

/* Whether the board can sample counters, and has no built-in costs. */
bool cli_costs_are_learnable(const erg_device_identity *identity);

/* Stores them too. NULL, or the cause of a failure, which the caller frees. */
char *cli_costs_learn(const erg_device_identity *identity, erg_count_costs *costs);

#endif
