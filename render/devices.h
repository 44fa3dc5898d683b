/* The list of devices and back ends, in JSON, and from that as text and CSV. */
#ifndef RENDER_DEVICES_H
#define RENDER_DEVICES_H

#include "render/format.h"

#include <gpuerg/gpuerg.h>

typedef struct {
    erg_device_identity identity;
    erg_device_info info;
    erg_device_state state;
    double watts;
    char *no_watts_reason; /* or NULL */
} device_facts;

void json_add_device(json_t *devices, size_t index, const device_facts *facts);
void json_add_backend(json_t *backends, const erg_backend_report *report);

extern const json_views devices_views;

#endif
