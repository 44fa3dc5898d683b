/* The time between two steps of a counter, as far as its reads prove it. */
#ifndef ERGI_MODEL_STRETCH_H
#define ERGI_MODEL_STRETCH_H

#include <stdbool.h>

/* The seconds that one has to last to be judged. */
#define ERGI_SHORTEST_STRETCH 0.06

/* The times between which a step came. */
typedef struct {
    double earliest;
    double latest;
} ergi_bracket;

typedef struct {
    ergi_bracket start;
    ergi_bracket end;
    double joules;
    unsigned reads;
} ergi_stretch;

static inline double ergi_stretch_least(const ergi_stretch *stretch) {
    return stretch->end.earliest - stretch->start.latest;
}

static inline double ergi_stretch_most(const ergi_stretch *stretch) {
    return stretch->end.latest - stretch->start.earliest;
}

/* As a counter is while its clock is learned. Slow reads allow few more than these. */
static inline bool ergi_stretch_is_polled(const ergi_stretch *stretch) {
    const double reads_per_second = 45;
    return stretch->reads >= reads_per_second * ergi_stretch_least(stretch);
}

#endif
