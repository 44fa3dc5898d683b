/* What launchers and the kernel say about where this process runs. */
#ifndef CLI_JOB_ENVIRONMENT_H
#define CLI_JOB_ENVIRONMENT_H

#include "store/summary.h"

/* Sets what it can of the job, step, launcher, rank, rank count, boot id and clock offset. */
void cli_read_place(run_metadata *place);

#endif
