/* Repeats a launch for as long as the power sensor needs. */
#ifndef ERGI_INJECT_REPLAY_LOOP_H
#define ERGI_INJECT_REPLAY_LOOP_H

#include "replay/launch.h"
#include "replay/repair.h"

#include <gpuerg/channel.h>

/* About how long a loop of such a kernel takes. */
double ergi_loop_seconds(double kernel_seconds);

/* Reads original_seconds, and fills in what describes the loop. Fails if the durations differ. */
const char *ergi_loop_run(const ergi_launch *launch, const ergi_repair *repair,
                          erg_channel_replay *result);

/* For each traced launch of the loop, from any thread. */
void ergi_loop_note_kernel(double start, double end);

#endif
