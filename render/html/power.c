/* Of the samples in each slice of time, the lowest and the highest stay, so no peak is lost. */
#include "common/json.h"
#include "render/html/timeline.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_POINTS = 80000 }; /* of all devices together */
#define TICK_SECONDS 1e-4
#define MOST_WATTS 1e6

typedef struct {
    double time;
    double watts;
} point;

typedef struct {
    json_t *points; /* NULL if it is not being read */
    int64_t count;
    int64_t last_tick;
    double slice; /* NaN before the first */
    point low;
    point high;
} curve;

static void add_point(curve *self, point next) {
    int64_t tick = llround(next.time / TICK_SECONDS);
    json_array_append_new(self->points, json_integer(tick - self->last_tick));
    json_array_append_new(self->points, json_integer(llround(100 * next.watts)));
    self->last_tick = tick;
}

static void end_slice(curve *self) {
    if (isnan(self->slice))
        return;
    bool rises = self->low.time < self->high.time;
    add_point(self, rises ? self->low : self->high);
    if (self->low.time != self->high.time || self->low.watts != self->high.watts)
        add_point(self, rises ? self->high : self->low);
}

static void add_sample(curve *self, point sample, double slice) {
    if (slice != self->slice) {
        end_slice(self);
        self->slice = slice;
        self->low = self->high = sample;
    }
    self->count++;
    self->low = sample.watts < self->low.watts ? sample : self->low;
    self->high = sample.watts >= self->high.watts ? sample : self->high;
}

static bool needs_curve(const json_t *device) {
    return device && json_get_count(json_object_get(device, "power"), "count") <= 0;
}

/* In one pass, for all the devices that have no points yet. */
static void read_curves(html_timeline *timeline, const char *source, recording_cursor rows) {
    size_t count = timeline->summary->device_count;
    curve *curves = xalloc(count * sizeof *curves);
    for (size_t i = 0; i < count; i++)
        if (needs_curve(timeline->devices[i]))
            curves[i] = (curve){
                .points = json_set_array(json_set_object(timeline->devices[i], "power"), "points"),
                .slice = NAN};
    double slice_seconds = 2 * timeline->seconds * (double)timeline->shown_count / MOST_POINTS;
    for (recorded_amount row; next_amount(&rows, &row);) {
        size_t device = row.device;
        point sample = {(row.start + row.end) / 2 - timeline->start,
                        row.end > row.start ? row.value / (row.end - row.start) : row.value};
        if (curves[device].points && sample.time >= 0 && sample.time <= timeline->seconds &&
            sample.watts >= 0) {
            sample.watts = fmin(sample.watts, MOST_WATTS);
            add_sample(&curves[device], sample, floor(sample.time / slice_seconds));
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!curves[i].points)
            continue;
        end_slice(&curves[i]);
        json_t *power = json_object_get(timeline->devices[i], "power");
        json_set_string(power, "source", source);
        json_set_count(power, "count", curves[i].count);
        json_set_number(power, "slice_seconds", slice_seconds);
        json_set_number(power, "tick_seconds", TICK_SECONDS);
    }
    free(curves);
}

void timeline_add_power(html_timeline *timeline) {
    read_curves(timeline, "samples",
                recording_power_samples(timeline->reader, timeline->summary->device_count));
    bool needs_means = false;
    for (size_t i = 0; i < timeline->summary->device_count; i++)
        needs_means |= needs_curve(timeline->devices[i]);
    if (needs_means)
        read_curves(timeline, "means",
                    recording_totals(timeline->reader, timeline->summary->device_count));
}
