#include "analysis/periods.h"

#include "analysis/sampling.h"
#include "common/memory.h"
#include "common/text.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>

void periods_add(period_list *list, time_period period) {
    time_period *last = list->count > 0 ? &list->items[list->count - 1] : NULL;
    if (last && last->group == period.group && last->end == period.start) {
        last->end = period.end;
    } else if (period.end > period.start) {
        list->items = xgrow(list->items, list->count, sizeof period);
        list->items[list->count++] = period;
    }
}

static int compare_with_period(const void *time, const void *item) {
    const time_period *period = item;
    return (*(const double *)time >= period->end) - (*(const double *)time < period->start);
}

bool periods_contain(const period_list *list, double time) {
    return list->count > 0 &&
           bsearch(&time, list->items, list->count, sizeof *list->items, compare_with_period);
}

/* The estimator takes time without a label for idle, which the time between these need not be. */
static period_list fill_run(const period_list *periods, const run_metadata *run, size_t remainder) {
    period_list all = {0};
    double now = run->start_seconds;
    for (size_t i = 0; i < periods->count; i++) {
        time_period period = periods->items[i];
        period.start = fmin(fmax(period.start, now), run->stop_seconds);
        period.end = fmin(fmax(period.end, now), run->stop_seconds);
        periods_add(&all, (time_period){now, period.start, remainder});
        periods_add(&all, period);
        now = period.end;
    }
    periods_add(&all, (time_period){now, run->stop_seconds, remainder});
    return all;
}

static short_text label_of(size_t group) {
    short_text label;
    snprintf(label.text, sizeof label.text, "%zu", group);
    return label;
}

static void add_until(recording_reader *reader, erg_analysis *analysis, period_list *rest,
                      double time) {
    for (; rest->count > 0 && rest->items->start <= time; rest->items++, rest->count--)
        recording_check(reader, erg_analysis_add_span(analysis, label_of(rest->items->group).text,
                                                      rest->items->start, rest->items->end, NULL));
}

static void add_recording(recording_reader *reader, const run_summary *summary, size_t device,
                          erg_analysis *analysis, period_list periods) {
    if (metadata_is_replayed(&summary->metadata)) {
        recording_cursor replays = recording_replays(reader, summary->device_count);
        for (recorded_replay replay; next_replay(&replays, &replay);)
            if (replay.device == device)
                recording_check(reader,
                                erg_analysis_add_replay(analysis, replay.start, replay.end));
    }
    recording_cursor readings = recording_readings_from(reader, device, -INFINITY);
    sampling_filter filter = {0};
    for (erg_reading reading; next_reading(&readings, &device, &reading);) {
        add_until(reader, analysis, &periods, reading_end(&reading));
        sampling_leave_out(&filter, &summary->devices[device], &reading);
        summary_adopt(summary, &reading);
        recording_check(reader, erg_analysis_add_readings(analysis, &reading, 1));
    }
    add_until(reader, analysis, &periods, INFINITY);
}

erg_energy *periods_measure(recording_reader *reader, const run_summary *summary, size_t device,
                            const period_list *periods, size_t group_count) {
    erg_energy *energies = xresize(NULL, group_count + 1, sizeof *energies);
    for (size_t group = 0; group <= group_count; group++)
        energies[group] = unknown_energy(0);
    period_list all = fill_run(periods, &summary->metadata, group_count);
    erg_analysis *analysis;
    if (recording_check(reader, erg_analysis_create(&summary->devices[device].model, &analysis)))
        add_recording(reader, summary, device, analysis, all);
    double *errors = xalloc((group_count + 1) * sizeof *errors);
    for (size_t i = 0; i < all.count && !recording_has_failed(reader); i++) {
        size_t group = all.items[i].group;
        if (energies[group].seconds == 0)
            recording_check(reader, erg_analysis_label_energy(analysis, label_of(group).text,
                                                              &energies[group], NULL));
        errors[group] +=
            sampling_between(&summary->devices[device], all.items[i].start, all.items[i].end).error;
    }
    for (size_t group = 0; group <= group_count; group++)
        sampling_widen(&energies[group], errors[group]);
    free(errors);
    erg_analysis_destroy(analysis);
    free(all.items);
    return energies;
}
