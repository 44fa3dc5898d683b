#include "model/counter_check.h"

#include <math.h>

/* One impossible stretch is a leap. Two within this time make the counter false for as long. */
static const double false_seconds = 10;

ergi_counter_check ergi_counter_check_start(void) {
    return (ergi_counter_check){
        .open.joules = NAN, .impossible_at = -INFINITY, .false_until = -INFINITY};
}

static double note_impossible(ergi_counter_check *check, const ergi_stretch *stretch) {
    bool is_repeated = stretch->end.latest < check->impossible_at + false_seconds;
    check->impossible_at = stretch->end.latest;
    if (!is_repeated)
        return stretch->start.latest;
    check->false_until = stretch->end.latest + false_seconds;
    return -INFINITY;
}

double ergi_counter_check_step(ergi_counter_check *check, ergi_bracket step, double joules,
                               double ceiling_watts, ergi_drain_check *drain) {
    ergi_stretch stretch = check->open;
    stretch.end = step;
    stretch.joules += joules;
    check->open = (ergi_stretch){.start = step};
    ergi_drain_check_note_step(drain, step.latest);
    if (isnan(stretch.joules))
        return INFINITY;
    double least = ergi_stretch_least(&stretch);
    if (least >= ERGI_SHORTEST_STRETCH &&
        stretch.joules > ceiling_watts * ergi_stretch_most(&stretch))
        return note_impossible(check, &stretch);
    if (least >= fmax(ERGI_SHORTEST_STRETCH, (ergi_stretch_is_polled(&stretch) ? 0.5 : 0.65) *
                                                 ergi_stretch_most(&stretch))) {
        ergi_drain_check_add(drain, &stretch);
    } else if (2 * (step.latest - step.earliest) > stretch.start.latest - stretch.start.earliest) {
        /* Too vague as yet, and this step would make no sharper start. */
        check->open = stretch;
    }
    return INFINITY;
}
