/* The devices that the exporter measures. */
#ifndef CLI_SERVE_DEVICES_H
#define CLI_SERVE_DEVICES_H

#include <gpuerg/device.h>

enum { CLI_MAX_SERVED = 256 };

typedef struct {
    erg_device *items[CLI_MAX_SERVED];
    size_t count;
} cli_served;

/* The selected device's board, or without a selector every GPU and processor with a readable
 * sensor. Returns an exit status; release them in any case. */
int cli_served_find(cli_served *served, const char *selector);
void cli_served_release(cli_served *served);

#endif
