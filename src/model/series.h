/* Readings of one kind, in the order of time. */
#ifndef ERGI_MODEL_SERIES_H
#define ERGI_MODEL_SERIES_H

#include "base/array.h"

typedef struct {
    double time;
    double value;
    bool is_punctual; /* a sample whose time is known to a fraction of a millisecond */
    float time_error; /* the standard deviation of a time that only polls bracket; otherwise 0 */
} ergi_point;

typedef ERGI_ARRAY(ergi_point) ergi_series;

/* Drops a point that is no later than the last. */
erg_status ergi_series_append(ergi_series *series, ergi_point point);

/* -infinity for an empty series. */
double ergi_series_end(const ergi_series *series);

/* The index of the first item at or after `time`, or the count. Each item starts with its time. */
size_t ergi_first_from(const void *items, size_t count, size_t item_size, double time);
#define ERGI_FIRST_FROM(array, time)                                                               \
    ergi_first_from((array)->items, (array)->count, ERGI_ITEM_SIZE(array), time)

#endif
