/* Time cut at every span's edges. Segments under the same labels form one class, which is taken to
 * draw one power. */
#ifndef ERGI_MODEL_SEGMENTS_H
#define ERGI_MODEL_SEGMENTS_H

#include "base/array.h"

/* The rarest classes beyond this many become one. */
enum { ERGI_MAX_CLASSES = 32, ERGI_NO_CLASS = -1 };

typedef struct {
    double start;
    double end;
    uint64_t key; /* of its label */
    bool is_work; /* false for a span that only watches */
    bool is_launch;
} ergi_interval;

typedef struct {
    double end; /* first, for ergi_first_from() */
    double start;
    uint64_t key;
    bool is_work;
    bool is_concurrent; /* more than one launch runs in it */
    int class_index;    /* ERGI_NO_CLASS where the power is known without regression: */
    double watts;       /* that power */
    double deviation;   /* and its standard deviation from cell to cell */
} ergi_segment;

typedef ERGI_ARRAY(ergi_segment) ergi_segments;

/* Replaces `segments` by adjoining ones from `start` to `end`, all with class 0. */
erg_status ergi_segments_build(ergi_segments *segments, const ergi_interval *intervals,
                               size_t count, double start, double end);

/* Numbers the classes of the segments whose power is not known. */
erg_status ergi_segments_classify(ergi_segments *segments, int *class_count);

#endif
