/* What a recording says about its run, apart from the measurements. */
#ifndef CLI_RECORDING_DESCRIPTION_H
#define CLI_RECORDING_DESCRIPTION_H

#include "recording/reader.h"
#include "recording/summary.h"

/* Reads the metadata, warnings and devices. A recording that was cut off gets a warning, and the
 * time of its last reading as "stop_seconds". */
void cli_read_description(cli_reader *reader, cli_summary *summary);

#endif
