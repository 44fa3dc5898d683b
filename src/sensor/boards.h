/* What has to be known of a board, because its readings cannot tell. */
#ifndef ERGI_SENSOR_BOARDS_H
#define ERGI_SENSOR_BOARDS_H

#include <gpuerg/device.h>

/* Times are seconds. */
typedef struct {
    int first_capability; /* 90 for 9.0 */
    int last_capability;
    double period;         /* of the counter and the power readings, to start from */
    double instant_window; /* the part of it that a reading averages; 0 for one that lags */
    bool usage_is_average; /* the plain reading is the mean of a second */
    double lag;            /* of the samples, and of a reading without a window */
    double sample_delay;   /* 0 unless the samples' response and clock were measured */
} ergi_nvidia_board;

/* A board that is not listed gets the cautious figures. */
const ergi_nvidia_board *ergi_nvidia_board_of(int capability);

/* The most that such a board draws at any power limit; 0 if that is not known. */
double ergi_board_ceiling_watts(erg_vendor vendor, const char *name);

#endif
