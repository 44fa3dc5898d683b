/* Of the samples in each slice of time, the lowest and the highest stay, so no peak is lost. */
#include "core/result.h"
#include "html/timeline.h"

#include <math.h>

enum { MOST_POINTS = 80000 }; /* of all devices together */
#define TICK_SECONDS 1e-4
#define MOST_WATTS 1e6

/* Each gives the times and watts of device ?1. */
static const char samples[] = "SELECT start_seconds, value FROM readings "
                              "WHERE kind = 2 AND device = ?1 ORDER BY 1";
static const char means[] =
    "SELECT (start_seconds + end_seconds) / 2.0, 1.0 * joules / (end_seconds - "
    "start_seconds) FROM totals WHERE device = ?1 ORDER BY 1";

typedef struct {
    double time;
    double watts;
} point;

typedef struct {
    json_t *points;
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
    self->low = sample.watts < self->low.watts ? sample : self->low;
    self->high = sample.watts >= self->high.watts ? sample : self->high;
}

/* Returns whether the query had any. */
static bool read_curve(cli_timeline *timeline, size_t device, const char *source, const char *sql) {
    json_t *power = cli_set_object(timeline->devices[device], "power");
    curve self = {.points = cli_set_array(power, "points"), .slice = NAN};
    double slice_seconds = 2 * timeline->seconds * (double)timeline->shown_count / MOST_POINTS;
    int64_t count = 0;
    sqlite3_stmt *rows = cli_reader_query(&timeline->reader, sql);
    sqlite3_bind_int64(rows, 1, (int64_t)device);
    while (cli_reader_next(&timeline->reader, rows)) {
        point sample = {cli_column_number(rows, 0) - timeline->start, cli_column_number(rows, 1)};
        if (sample.time >= 0 && sample.time <= timeline->seconds && sample.watts >= 0) {
            sample.watts = fmin(sample.watts, MOST_WATTS);
            add_sample(&self, sample, floor(sample.time / slice_seconds));
            count++;
        }
    }
    sqlite3_finalize(rows);
    end_slice(&self);
    cli_set_string(power, "source", source);
    cli_set_count(power, "count", count);
    cli_set_number(power, "slice_seconds", slice_seconds);
    cli_set_number(power, "tick_seconds", TICK_SECONDS);
    return count > 0;
}

void cli_timeline_add_power(cli_timeline *timeline) {
    for (size_t i = 0; i < timeline->summary->device_count; i++)
        if (timeline->devices[i] && !read_curve(timeline, i, "samples", samples))
            read_curve(timeline, i, "means", means);
}
