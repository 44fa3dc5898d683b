/* The parts of `gpuerg watch`. A frame is one look at every device, as a result. */
#ifndef CLI_WATCH_WATCH_H
#define CLI_WATCH_WATCH_H

#include "core/arguments.h"
#include "run/meter.h"

enum { CLI_WATCH_HISTORY = 512 };

/* What is kept of a device between frames. Starts as {0}. */
typedef struct {
    double watts[CLI_WATCH_HISTORY]; /* a ring; NaN where the sensor was silent */
    size_t count;
    double next_try; /* after a sensor hung, when to ask it again */
    char failure[256];
} cli_watched;

/* `devices` is in the meter's order. The final frame comes after cli_meter_stop(). */
json_t *cli_watch_frame(cli_meter *meter, cli_watched *devices, bool is_final);

/* Lines for a pipe or a file. */
void cli_watch_print_header(FILE *stream, output_format format);
void cli_watch_print_lines(FILE *stream, output_format format, const json_t *frame);

/* The devices of the live view. */
void cli_watch_draw(FILE *stream, const json_t *frame, const cli_watched *devices, int columns);

#endif
