/* What the rest of the injector tells replay. It all does nothing unless replay is on. */
#ifndef ERGI_INJECT_REPLAY_REPLAY_H
#define ERGI_INJECT_REPLAY_REPLAY_H

#include "vendor/cupti.h"

#include <gpuerg/channel.h>

/* Reads ERG_REPLAY_VARIABLE, and says whether replay is on. */
bool ergi_replay_start(void);

/* 0 for a driver call that replay need not see, or else what to pass with each such call. */
uint8_t ergi_replay_role_of(const char *call_name);
void ergi_replay_on_call(uint8_t role, const ergi_cupti_call *call);
void ergi_replay_on_context(void);
void ergi_replay_on_blindness(void);
void ergi_replay_on_module(const ergi_cupti_module *module);

/* True for work of replay's own, which is not to be sent. `kernel` is NULL for a transfer. */
bool ergi_replay_claims(const erg_channel_work *work, const char *kernel);
uint32_t ergi_replay_key_of(const char *name, const erg_channel_kernel *kernel);

/* After each flush, and after the last. */
void ergi_replay_choose(void);
void ergi_replay_finish(void);

#endif
