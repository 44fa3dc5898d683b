/* What launchers and the kernel say about where this process runs. */
#ifndef CLI_JOB_ENVIRONMENT_H
#define CLI_JOB_ENVIRONMENT_H

#include <jansson.h>

/* Metadata for a recording: "job", "step", "launcher", "rank", "rank_count", "boot_id" and
 * "clock_offset_seconds". What is unknown is null or missing. */
json_t *cli_read_place(void);

#endif
