/* A frame of `gpuerg watch` is one look at every device. */
#ifndef RENDER_WATCH_FRAME_H
#define RENDER_WATCH_FRAME_H

#include "store/summary.h"

#include <jansson.h>
#include <time.h>

enum { WATCH_HISTORY = 512 };

/* What is kept of a device between frames. Starts as {0}. */
typedef struct {
    double watts[WATCH_HISTORY]; /* a ring; NaN where the sensor was silent */
    size_t count;
    double next_try; /* after a sensor hung, when to ask it again */
    char failure[256];
    erg_process_share processes[ERG_MOST_PROCESSES]; /* lately, by falling power */
    size_t process_count;
    erg_neighbour_list names;
} watched_device;

typedef struct {
    const run_summary *summary;
    const watched_device *devices; /* in the summary's order */
    struct timespec time;
    bool is_final; /* the others show each device's latest power */
} watch_frame;

static inline double watch_watts(const watched_device *watched) {
    return watched->watts[(watched->count - 1) % WATCH_HISTORY];
}

short_text watch_time(const watch_frame *self);
/* "" if it is unknown. */
const char *watch_process_name(const watched_device *watched, int pid);

json_t *json_of_frame(const watch_frame *self);

#endif
