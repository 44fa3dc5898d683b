/* Works a recording's energies out again, in one pass and with flat memory. */
#ifndef CLI_RECORDING_REPLAY_H
#define CLI_RECORDING_REPLAY_H

#include "recording/summary.h"

/* Fills an empty summary. NULL, or the cause of a failure, which the caller frees. */
char *cli_replay(const char *path, cli_summary *summary);

#endif
