/* The list of devices and back ends. */
#ifndef RENDER_DEVICES_H
#define RENDER_DEVICES_H

#include "render/format.h"

#include <gpuerg/backend.h>
#include <gpuerg_private.h>

typedef struct {
    size_t index; /* among all devices */
    erg_device_identity identity;
    erg_device_info info;
    erg_device_state state;
    double watts;
    const char *no_watts_reason; /* or "" */
} device_facts;

typedef struct {
    device_facts *devices;
    size_t device_count;
    const char *hidden;           /* what the environment hides */
    erg_backend_report *backends; /* NULL to leave them out */
    size_t backend_count;
    warning_list warnings;
} device_listing;

bool render_devices(FILE *stream, output_format format, const void *listing);

#endif
