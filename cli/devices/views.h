/* The result of `gpuerg devices` as text and as CSV. */
#ifndef CLI_DEVICES_VIEWS_H
#define CLI_DEVICES_VIEWS_H

#include "core/output.h"

extern const json_views cli_devices_views;

#endif
