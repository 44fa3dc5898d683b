/* Replays one launch from inside its call. The program's own launch runs first and alone, which
 * tells its key; then memory is saved, the launch looped, and memory restored. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_ATTEMPT_H
#define ERGI_TRACE_CUPTI_REPLAY_ATTEMPT_H

#include "cupti/replay/launch.h"
#include "cupti/replay/repair.h"
#include "cupti/replay/snapshot.h"

#include <gpuerg/channel.h>

/* Around the launch, in its thread. Begin returns why it did not, in text that lasts, or NULL. End
 * only what began. */
const char *ergi_attempt_begin(ergi_cu_context context, const ergi_launch *launch, uint64_t shape);
void ergi_attempt_end(bool is_launched, const ergi_prelude *prelude);

/* Its parts, for graphs. After hold has succeeded, the GPU is idle and the gate is to be opened. */
const char *ergi_attempt_hold(ergi_cu_context context);
/* Launches it once. `seconds` is NaN if that was not traced. */
const char *ergi_attempt_time(const ergi_launch *launch, double *seconds);
const char *ergi_attempt_plan(const ergi_launch *launch, ergi_repair *repair,
                              const ergi_reach *reach, const ergi_prelude *prelude,
                              const erg_channel_replay *result);
const char *ergi_attempt_loop(const ergi_launch *launch, const ergi_repair *repair,
                              erg_channel_replay *result);
void ergi_attempt_restore(const ergi_snapshot *snapshot, const char *name);

#endif
