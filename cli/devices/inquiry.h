/* Asks devices what they are, and for their power and state. */
#ifndef CLI_DEVICES_INQUIRY_H
#define CLI_DEVICES_INQUIRY_H

#include "core/devices.h"

#include <jansson.h>

/* Sets "devices": all, or `only` unless that is empty. Returns an exit status, and has printed the
 * cause of a failure. */
int cli_inquire_devices(json_t *result, const cli_devices *all, const cli_devices *only);

#endif
