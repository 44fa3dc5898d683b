#ifndef CLI_TUNE_MERGE_H
#define CLI_TUNE_MERGE_H

#include "core/arguments.h"

/* `gpuerg report` on the results of a search's shards. Returns the exit status. */
int cli_tune_merge(const cli_arguments *arguments);

#endif
