/* `gpuerg advise --try`: makes the changes that need no edit, and measures what each saves. */
#ifndef CLI_ADVISE_PROOF_H
#define CLI_ADVISE_PROOF_H

#include "run/trial.h"

/* The operands are the program. Returns the exit status. */
int cli_prove_findings(const cli_arguments *arguments, cli_trial_options options);

#endif
