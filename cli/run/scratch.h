/* The temporary recording of a run that needs one, and has no --record. */
#ifndef CLI_RUN_SCRATCH_H
#define CLI_RUN_SCRATCH_H

/* Names it. Returns an exit status, and has printed the cause of a failure. */
int cli_scratch_create(const char **record);

/* These do nothing without one. Call the first after the program has been forked. */
void cli_scratch_remove_at_signals(void);
void cli_scratch_remove(void);

#endif
