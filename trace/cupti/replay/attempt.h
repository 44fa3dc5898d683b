/* Replays one launch from inside its call. The program's own launch runs first and alone, which
 * tells its key; then memory is saved, the launch looped, and memory restored. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_ATTEMPT_H
#define ERGI_TRACE_CUPTI_REPLAY_ATTEMPT_H

#include "cupti/replay/launch.h"
#include "cupti/replay/repair.h"

/* Around the launch, in its thread. Begin returns why it did not, in text that lasts, or NULL. End
 * only what began. */
const char *ergi_attempt_begin(ergi_cu_context context, const ergi_launch *launch, uint64_t shape);
void ergi_attempt_end(bool is_launched, const ergi_prelude *prelude);

#endif
