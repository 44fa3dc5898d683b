#include "serve/history.h"

#include <math.h>
#include <string.h>

void cli_history_add(cli_history *history, cli_total total) {
    const cli_total *last = history->count ? &history->totals[history->count - 1] : NULL;
    if (!isfinite(total.joules) || (last && !(total.time > last->time)))
        return;
    if (last)
        total.joules = fmax(total.joules, last->joules);
    if (history->count == CLI_HISTORY_SIZE)
        memmove(history->totals, history->totals + 1, --history->count * sizeof total);
    history->totals[history->count++] = total;
}

static cli_total total_at(const cli_history *history, double time) {
    size_t next = 0;
    while (next < history->count && history->totals[next].time <= time)
        next++;
    if (next == 0 || next == history->count)
        return history->totals[next ? next - 1 : 0];
    cli_total a = history->totals[next - 1];
    cli_total b = history->totals[next];
    double along = (time - a.time) / (b.time - a.time);
    return (cli_total){time, fmin(a.joules + along * (b.joules - a.joules), b.joules),
                       a.measured_seconds + along * (b.measured_seconds - a.measured_seconds)};
}

double cli_history_joules_at(const cli_history *history, double time) {
    return history->count ? total_at(history, time).joules : NAN;
}

double cli_history_watts(const cli_history *history, double seconds) {
    if (!history->count)
        return NAN;
    cli_total last = history->totals[history->count - 1];
    cli_total first = total_at(history, last.time - seconds);
    double measured = last.measured_seconds - first.measured_seconds;
    return measured > seconds / 2 ? (last.joules - first.joules) / measured : NAN;
}
