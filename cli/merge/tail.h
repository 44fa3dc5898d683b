/* The last stretch of a recording, for a device that another one has covered until then. */
#ifndef CLI_MERGE_TAIL_H
#define CLI_MERGE_TAIL_H

#include "merge/parts.h"

/* A device's energy without its first `skipped` seconds. NULL, or the cause of a failure, which the
 * caller frees; the energy is then unknown. */
char *cli_tail_energy(const cli_part *part, size_t device, double skipped, erg_energy *tail);

#endif
