/* How late a sensor shows a change in power: a first-order lag, or a moving average. */
#ifndef ERGI_MODEL_RESPONSE_H
#define ERGI_MODEL_RESPONSE_H

#include <math.h>

typedef struct {
    double lag;    /* time constant */
    double window; /* if above 0, a moving average over this time takes the lag's place */
} ergi_response;

/* The part of a step that the sensor has yet to show, `elapsed` after it. */
static inline double ergi_response_remainder(ergi_response response, double elapsed) {
    if (elapsed <= 0)
        return 1;
    if (response.window > 0)
        return fmax(0, 1 - elapsed / response.window);
    return response.lag > 0 ? exp(-elapsed / response.lag) : 0;
}

/* The time until all but `remainder` of a step shows. */
static inline double ergi_response_settling(ergi_response response, double remainder) {
    return response.window > 0 ? response.window : -log(remainder) * response.lag;
}

/* The seconds of a step that the sensor has yet to integrate, `elapsed` after it. */
static inline double ergi_response_backlog(ergi_response response, double elapsed) {
    double remainder = ergi_response_remainder(response, elapsed);
    if (response.window > 0)
        return response.window * (1 - remainder * remainder) / 2;
    return response.lag * (1 - remainder);
}

/* How much of the work from `start` to `end` the sensor has integrated by `time`, in seconds. */
static inline double ergi_response_seen(ergi_response response, double start, double end,
                                        double time) {
    if (time <= start)
        return 0;
    return fmin(time, end) - start - ergi_response_backlog(response, time - start) +
           ergi_response_backlog(response, time - end);
}

/* The part of the power of the work from `start` to `end` that the sensor shows at `time`. */
static inline double ergi_response_shown(ergi_response response, double start, double end,
                                         double time) {
    return ergi_response_remainder(response, time - end) -
           ergi_response_remainder(response, time - start);
}

#endif
