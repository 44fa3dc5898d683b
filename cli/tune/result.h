/* A search's result. It is also what a shard hands to `gpuerg report`. */
#ifndef CLI_TUNE_RESULT_H
#define CLI_TUNE_RESULT_H

#include "core/output.h"
#include "tune/request.h"

/* Of the keys that merging reads. */
enum { CLI_TUNE_VERSION = 1 };

enum { CLI_TUNE_OUTCOME_COUNT = ERG_TUNE_OUTCOME_HUNG + 1 };

json_t *cli_tune_result(const cli_tune_request *request, erg_device *device,
                        const erg_tuning *tuning);

/* Ranks the result's "configurations", and sets all that follows from that but the saving. */
int cli_tune_judge(json_t *result);

/* The winner against the reference, as `measured_in` has the two. */
void cli_tune_set_saving(json_t *result, const json_t *measured_in);

erg_tune_outcome cli_tune_outcome(const json_t *configuration);

extern const json_views cli_tune_views;

/* `gpuerg report` on the results of a search's shards. Returns the exit status. */
int cli_tune_merge(const cli_arguments *arguments);

#endif
