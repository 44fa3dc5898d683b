/* Repeats a launch for as long as the power sensor needs. */
#ifndef ERGI_TRACE_REPLAY_LOOP_H
#define ERGI_TRACE_REPLAY_LOOP_H

#include <gpuerg/channel.h>

/* Launches that differ by more from the program's do other work. */
#define ERGI_LOOP_TOLERANCE 0.25

/* A vendor's part. Those that return text return NULL, or why they failed. */
typedef struct {
    const char *(*launch)(void);
    const char *(*wait)(void);
    void (*flush)(void); /* has the tracer hand over the launches that have ended */
} ergi_looped_work;

/* Within that fraction of `reference`, or a few microseconds. */
bool ergi_is_about(double seconds, double reference, double fraction);

/* About how long a loop of such a kernel takes. A brief one suits only a sensor with quick samples.
 */
double ergi_loop_seconds(double kernel_seconds, bool is_brief);

/* Reads original_seconds, and fills in what describes the loop. Fails if the durations differ. */
const char *ergi_loop_run(const ergi_looped_work *work, bool is_brief, erg_channel_replay *result);

/* Launches it once, with the GPU idle. `seconds` is NaN if that was not traced. */
const char *ergi_loop_time_one(const ergi_looped_work *work, double *seconds);

/* For each traced launch of the loop, from any thread. */
void ergi_loop_note_kernel(double start, double end);

#endif
