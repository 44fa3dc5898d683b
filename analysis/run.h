/* The result of one run. */
#ifndef ANALYSIS_RUN_H
#define ANALYSIS_RUN_H

#include "store/result.h"

/* Devices of the kind ERG_DEVICE_OTHER are left out, with their regions. */
energy_result run_result(const run_summary *summary);

/* "2024-01-31T12:00:00Z", in the arena; "" if it is no time. */
const char *spell_utc(double unix_seconds);

#endif
