/* Replays one launch from inside its call. The program's own launch runs first and alone, which
 * tells its key; then memory is saved, the launch looped, and memory restored. */
#ifndef ERGI_INJECT_REPLAY_ATTEMPT_H
#define ERGI_INJECT_REPLAY_ATTEMPT_H

#include "replay/launch.h"
#include "replay/repair.h"

/* Around the launch, in its thread. End only what began. */
bool ergi_attempt_begin(ergi_cu_context context, const ergi_launch *launch, uint64_t shape);
void ergi_attempt_end(bool is_launched, const ergi_prelude *prelude);

#endif
