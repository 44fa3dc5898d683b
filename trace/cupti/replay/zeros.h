/* Finds the stretches of device memory that hold only zeros, with a kernel of our own. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_ZEROS_H
#define ERGI_TRACE_CUPTI_REPLAY_ZEROS_H

#include "replay/allocations.h"

/* Appends each byte of `memory` to one of the two. The zeros are whole words. */
const char *ergi_zeros_split(const ergi_extents *memory, ergi_extents *zeros, ergi_extents *rest);

#endif
