/* Moves a driver's samples from the wall clock, which can step, to the clock of erg_now(). */
#ifndef ERGI_SENSOR_SAMPLE_CLOCK_H
#define ERGI_SENSOR_SAMPLE_CLOCK_H

#include <gpuerg/analysis.h>

typedef struct {
    double now;
    double wall_ahead; /* the wall clock minus `now` */
} ergi_clock_pair;

ergi_clock_pair ergi_read_clock_pair(void);

/* Starts as {0}. */
typedef struct {
    bool started;
    double wall_ahead;  /* at the latest batch */
    double newest_wall; /* ask the driver for what is stamped after this */
    double newest;
} ergi_sample_clock;

/* Takes a batch in the driver's order, with wall-clock seconds in `start`, and clocks that were
 * read after it. Writes up to `capacity` samples that are new, in order and not in the future, and
 * returns their number. A batch that a step of the wall clock or a suspend falls in is dropped,
 * since nothing says which clock stamped it. */
size_t ergi_sample_clock_place(ergi_sample_clock *clock, ergi_clock_pair clocks,
                               const erg_reading *batch, size_t count, erg_reading *placed,
                               size_t capacity);

#endif
