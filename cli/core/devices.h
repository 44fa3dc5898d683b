/* This machine's devices, as the commands that measure find them. */
#ifndef CLI_CORE_DEVICES_H
#define CLI_CORE_DEVICES_H

#include "common/warnings.h"

#include <gpuerg/gpuerg.h>
#include <gpuerg_private.h>

/* Starts as {0}, and holds a reference to each. Free it after a failure too. */
typedef struct {
    erg_device **items;
    size_t count;
} cli_devices;

erg_status cli_devices_list(erg_device_scope scope, cli_devices *devices);
erg_status cli_devices_rank(erg_bound bound, cli_devices *devices);
/* What a list of selectors with commas between them selects, each device once. */
erg_status cli_devices_find(const char *selectors, cli_devices *devices);
bool cli_devices_have(const cli_devices *devices, const erg_device *device);
void cli_devices_add(cli_devices *devices, erg_device *device);
void cli_devices_free(cli_devices *devices);

/* The default device for a NULL selector. */
erg_status cli_device_select(const char *selector, erg_device **device);
erg_device_identity cli_identity_of(erg_device *device);
/* erg_last_error() says why not. */
bool cli_is_readable(erg_device *device);

/* Whether a back end hung, or failed after it had found some. */
bool cli_has_lost_devices(const erg_backend_report *report);
/* Adds the warning "gpu_unreadable" and returns true, if its sensor cannot be read. */
bool cli_warn_if_unreadable(warning_list *warnings, erg_device *gpu);

/* The same for each visible GPU. */
void cli_warn_of_unreadable_gpus(warning_list *warnings);
/* What each back end for GPUs' sensors found, a line for each. The caller frees the text. */
char *cli_describe_gpu_backends(void);

#endif
