/* `gpuerg profile`, for the commands that run it in a copy of themselves. */
#ifndef CLI_RUN_PROFILE_H
#define CLI_RUN_PROFILE_H

/* The program and its descendants are ended once the other end of `stop` is closed; 0 is none.
 * Returns the exit status. */
int cli_profile_until(int stop, int argc, char **argv);

#endif
