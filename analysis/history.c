#include "analysis/history.h"

#include <math.h>
#include <string.h>

void history_add(energy_history *history, running_total total) {
    const running_total *last = history->count ? &history->totals[history->count - 1] : NULL;
    if (!isfinite(total.joules) || (last && !(total.time > last->time)))
        return;
    if (last)
        total.joules = fmax(total.joules, last->joules);
    if (history->count == HISTORY_SIZE)
        memmove(history->totals, history->totals + 1, --history->count * sizeof total);
    history->totals[history->count++] = total;
}

static running_total total_at(const energy_history *history, double time) {
    size_t next = 0;
    while (next < history->count && history->totals[next].time <= time)
        next++;
    if (next == 0 || next == history->count)
        return history->totals[next ? next - 1 : 0];
    running_total a = history->totals[next - 1];
    running_total b = history->totals[next];
    double along = (time - a.time) / (b.time - a.time);
    return (running_total){time, fmin(a.joules + along * (b.joules - a.joules), b.joules),
                           a.measured_seconds + along * (b.measured_seconds - a.measured_seconds)};
}

double history_joules_at(const energy_history *history, double time) {
    return history->count ? total_at(history, time).joules : NAN;
}

double history_watts(const energy_history *history, double seconds) {
    if (!history->count)
        return NAN;
    running_total last = history->totals[history->count - 1];
    running_total first = total_at(history, last.time - seconds);
    double measured = last.measured_seconds - first.measured_seconds;
    return measured > seconds / 2 ? (last.joules - first.joules) / measured : NAN;
}
