/* What `gpuerg watch` shows. A frame is one look at every device, as a result. */
#ifndef RENDER_WATCH_H
#define RENDER_WATCH_H

#include "render/format.h"
#include "store/summary.h"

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

/* `devices` is in the summary's order. All but the final frame show each one's latest power. */
json_t *watch_frame(const run_summary *summary, const watched_device *devices, struct timespec time,
                    bool is_final);

/* Lines for a pipe or a file. */
void render_watch_header(FILE *stream, output_format format);
void render_watch_lines(FILE *stream, output_format format, const json_t *frame);

/* The devices of the live view. */
void render_watch_screen(FILE *stream, const json_t *frame, const watched_device *devices,
                         int columns);

#endif
