/* The commands, in the order of the help. X(name) stands for `const cli_command cli_NAME_command`,
 * which the command's own file defines. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "core/arguments.h"

/* clang-format off */
#define CLI_COMMANDS(X) \
    X(devices) \
    X(run) \
    X(profile) \
    X(report) \
    X(advise) \
    X(compare) \
    X(bench) \
    X(tune) \
    X(occupancy) \
    X(calibrate) \
    X(watch) \
    X(serve) \
    /* end */
/* clang-format on */

#define CLI_DECLARE_COMMAND(name) extern const cli_command cli_##name##_command;
CLI_COMMANDS(CLI_DECLARE_COMMAND)

#endif
