/* gpuerg devices --check: whether a sensor behaves as the estimator assumes. */
#ifndef CLI_DEVICES_CHECK_H
#define CLI_DEVICES_CHECK_H

#include "core/arguments.h"

typedef struct {
    const char *record_path;
    bool forces;
} cli_check_request;

/* Returns the exit status. */
int cli_check_sensor(const cli_arguments *arguments, const cli_check_request *request);

#endif
