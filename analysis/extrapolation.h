/* From the windows of a profile that traced a share of the time, to all that time. Each window
 * stands for the period in which it lies. */
#ifndef ANALYSIS_EXTRAPOLATION_H
#define ANALYSIS_EXTRAPOLATION_H

#include "store/summary.h"

/* free(self.windows) ends it. */
typedef struct {
    struct weighted_window *windows;
    size_t count;   /* 0 if there is nothing to extrapolate */
    size_t current; /* that of the latest launch */
    size_t whole_count;
    double seconds;                  /* that they stand for */
    double weights, squared_weights; /* of the whole ones */
} window_sample;

/* Of launches that are alike. Starts as {0}. */
typedef struct {
    double calls, seconds; /* extrapolated */
    size_t window;
    double window_seconds;
    double sum, squares; /* of each window's seconds, times its squared weight */
} sampled_work;

window_sample window_sample_create(const run_metadata *run);

/* In order of their start. */
void window_sample_add(window_sample *self, sampled_work *work, double start, double end);

/* Half the 95% interval of its extrapolated seconds. */
double window_sample_error(const window_sample *self, const sampled_work *work);

#endif
