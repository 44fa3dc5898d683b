/* The course of replay in a process. It all does nothing unless replay is on. */
#ifndef ERGI_TRACE_REPLAY_REPLAY_H
#define ERGI_TRACE_REPLAY_REPLAY_H

#include <gpuerg/channel.h>

/* Reads ERG_REPLAY_VARIABLE, and says whether replay is on. */
bool ergi_replay_start(void);

uint32_t ergi_replay_key_of(const char *name, const erg_channel_kernel *kernel);

/* After each flush, and after the last. */
void ergi_replay_choose(void);
void ergi_replay_finish(void);

#endif
