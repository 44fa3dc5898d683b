/* The names of CUDA's devices. Thread-safe. */
#ifndef ERGI_TRACE_CUPTI_DEVICES_H
#define ERGI_TRACE_CUPTI_DEVICES_H

#include <gpuerg/core.h>

/* Asks the driver, which may no longer answer when the last records come. */
void ergi_devices_identify(void);

/* The id of the UUID of CUDA's device, or 0. */
uint32_t ergi_device_name(uint32_t ordinal);

#endif
