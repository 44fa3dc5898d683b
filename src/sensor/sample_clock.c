#include "sensor/sample_clock.h"

#include "base/clock.h"

#include <math.h>

/* Seconds. The stamps themselves jitter by about 10 ms. */
static const double SMALLEST_STEP = 0.02;
static const double LARGEST_JITTER = 0.05;
static const double LONGEST_GAP = 10;

ergi_clock_pair ergi_read_clock_pair(void) {
    ergi_clock_pair best = {0};
    double shortest = INFINITY;
    /* The thread may lose the processor between two reads. */
    for (int attempt = 0; attempt < 3; attempt++) {
        double before = erg_now();
        double wall = ergi_wall_clock();
        best.now = erg_now();
        if (best.now - before < shortest) {
            shortest = best.now - before;
            best.wall_ahead = wall - (before + best.now) / 2;
        }
    }
    return best;
}

/* The driver keeps samples from before a step for a while: only the last unbroken run counts. */
static size_t start_of_last_run(const erg_reading *batch, size_t count, double wall_now) {
    if (count == 0 || batch[count - 1].start > wall_now + LARGEST_JITTER ||
        batch[count - 1].start < wall_now - LONGEST_GAP)
        return count;
    size_t first = count - 1;
    for (; first > 0; first--) {
        double gap = batch[first].start - batch[first - 1].start;
        if (gap < -LARGEST_JITTER || gap > LONGEST_GAP)
            break;
    }
    return first;
}

size_t ergi_sample_clock_place(ergi_sample_clock *clock, ergi_clock_pair clocks,
                               const erg_reading *batch, size_t count, erg_reading *placed,
                               size_t capacity) {
    double wall_now = clocks.now + clocks.wall_ahead;
    bool stepped = clock->started && fabs(clocks.wall_ahead - clock->wall_ahead) > SMALLEST_STEP;
    clock->started = true;
    clock->wall_ahead = clocks.wall_ahead;
    if (stepped) {
        clock->newest_wall = wall_now;
        return 0;
    }
    size_t kept = 0;
    for (size_t i = start_of_last_run(batch, count, wall_now); i < count && kept < capacity; i++) {
        double time = batch[i].start - clocks.wall_ahead;
        /* One stamped a little ahead waits for the next batch. */
        if (time > clocks.now)
            break;
        if (batch[i].start <= clock->newest_wall || time <= clock->newest || isnan(batch[i].value))
            continue;
        clock->newest_wall = batch[i].start;
        clock->newest = time;
        placed[kept++] = (erg_reading){ERG_READING_POWER, time, time, batch[i].value};
    }
    return kept;
}
