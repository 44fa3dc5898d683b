/* What replay learns from CUDA's calls and records. It all does nothing unless replay is on. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_WATCH_H
#define ERGI_TRACE_CUPTI_REPLAY_WATCH_H

#include "vendor/cupti.h"

#include <gpuerg/channel.h>

/* Says whether replay is on. */
bool ergi_replay_start_watching(void);

/* 0 for a driver call that replay need not see, or else what to pass with each such call. */
uint8_t ergi_replay_role_of(const char *call_name);
void ergi_replay_on_call(uint8_t role, const ergi_cupti_call *call);
void ergi_replay_on_context(void);
void ergi_replay_on_blindness(void);
void ergi_replay_on_module(const ergi_cupti_module *module);

/* True for work of replay's own, which is not to be sent. `kernel` is NULL for a transfer. */
bool ergi_replay_claims(const erg_channel_work *work, const char *kernel);

#endif
