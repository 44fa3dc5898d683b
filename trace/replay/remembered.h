/* The loops of earlier runs, from the folder of ERG_REMEMBERED_VARIABLE. Thread-safe. */
#ifndef ERGI_TRACE_REPLAY_REMEMBERED_H
#define ERGI_TRACE_REPLAY_REMEMBERED_H

#include <gpuerg/channel.h>

/* Reads one board's. `device` is the id of the name `uuid`. */
void ergi_remembered_load(uint32_t device, const char *uuid);

/* The latest of a kernel that took about as long. Leaves its key alone. */
bool ergi_remembered_find(uint32_t device, uint64_t shape, uint32_t registers, double seconds,
                          erg_channel_remembered *found);

#endif
