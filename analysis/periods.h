/* The energy of chosen stretches of a recording's time, without that of replays and sampling. */
#ifndef ANALYSIS_PERIODS_H
#define ANALYSIS_PERIODS_H

#include "store/contents.h"

typedef struct {
    double start;
    double end;
    size_t group;
} time_period;

/* In order of time, and none overlaps another. Starts as {0}; free(list.items) ends it. */
typedef struct {
    time_period *items;
    size_t count;
} period_list;

enum { MOST_PERIOD_GROUPS = 16000 };

/* One that continues the last joins it. */
void periods_add(period_list *list, time_period period);

bool periods_contain(const period_list *list, double time);

/* The energy of each group on one device, and after those that of the run's remaining time. The
 * caller frees them. A failure is left in the reader. */
erg_energy *periods_measure(recording_reader *reader, const run_summary *summary, size_t device,
                            const period_list *periods, size_t group_count);

#endif
