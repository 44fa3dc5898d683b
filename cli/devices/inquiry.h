/* Asks devices what they are, and for their power and state. */
#ifndef CLI_DEVICES_INQUIRY_H
#define CLI_DEVICES_INQUIRY_H

#include "core/devices.h"
#include "render/devices.h"

/* Lists all, or `only` unless that is empty. Returns an exit status, and has printed the
 * cause of a failure. */
int cli_inquire_devices(device_listing *listing, const cli_devices *all, const cli_devices *only);

#endif
