/* Where spans are too many, the short ones that start in one slice of time become one, named after
 * the label with the most time in it. Spans longer than a slice stay as they are. */
#include "common/json.h"
#include "common/text.h"
#include "html/data.h"
#include "html/timeline.h"
#include "profile/names.h"
#include "profile/profile.h"
#include "recording/rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TALLIES = 64, NAME_BUDGET_BYTES = 80000, UNNAMED = -1 };
#define TICK_SECONDS 1e-7

typedef struct {
    const char *name;
    const char *rows; /* each has a device, a label, start_seconds and end_seconds */
    int most_spans;   /* of all devices together */
    bool needs_profile;
    bool is_on_host; /* it has no device, and is shown with the first */
} lane_kind;

static const lane_kind kinds[] = {
    {"regions", "spans", 7000, false, false},
    {"ranges", "(SELECT 0 AS device, * FROM ranges)", 5000, true, true},
    {"replays", "(SELECT * FROM replays WHERE end_seconds > start_seconds)", 500, true, false},
    {"kernels", "launches CROSS JOIN kernels ON kernels.id = launches.kernel", 24000, true, false},
};

typedef struct {
    double start;
    double end;
    int64_t label;
    int64_t count;
    double busy_seconds;
} span;

typedef struct {
    json_t *spans; /* NULL until it has one */
    int64_t last_tick;
    span merged; /* of the current slice */
    struct {
        int64_t label;
        double seconds;
    } tallies[MOST_TALLIES];
} lane;

typedef struct {
    cli_timeline *timeline;
    const lane_kind *kind;
    double slice_seconds; /* 0 if every span stays */
    lane *lanes;          /* one for each device */
    json_t *names;
    json_t *name_indices;
    json_t *label_indices;
    size_t name_bytes;
    sqlite3_stmt *label_query;
} builder;

static json_t *read_name(builder *self, int64_t label) {
    char *text = cli_read_label(&self->timeline->reader, &self->label_query, label);
    /* A range's label is its whole path. */
    const char *innermost = self->kind->is_on_host ? strrchr(text, '\n') : NULL;
    bool is_symbol = self->kind->needs_profile && !self->kind->is_on_host;
    char *readable = is_symbol ? cli_short_name(text) : NULL;
    const char *plain = innermost ? innermost + 1 : text;
    json_t *name = cli_html_name(readable ? readable : plain);
    free(readable);
    free(text);
    return name;
}

/* Consumes `name`. */
static int64_t index_of_name(builder *self, json_t *name) {
    const char *text = json_string_value(name);
    int64_t index = json_get_count(self->name_indices, text);
    if (index == UNNAMED && self->name_bytes < NAME_BUDGET_BYTES) {
        self->name_bytes += cli_html_data_size(name) + 1;
        index = (int64_t)json_array_size(self->names);
        json_array_append(self->names, name);
        json_set_count(self->name_indices, text, index);
    }
    json_decref(name);
    return index;
}

static int64_t index_of_label(builder *self, int64_t label) {
    char key[24];
    snprintf(key, sizeof key, "%" PRId64, label);
    if (!json_object_get(self->label_indices, key))
        json_set_count(self->label_indices, key, index_of_name(self, read_name(self, label)));
    return json_get_count(self->label_indices, key);
}

/* The largest rows keep their names, however late they first run. */
static void reserve_names(builder *self) {
    const json_t *rows = json_object_get(self->timeline->result, self->kind->name);
    for (size_t i = 0; i < json_array_size(rows) && self->name_bytes < NAME_BUDGET_BYTES / 2; i++) {
        const json_t *row = json_array_get(rows, i);
        const char *key = json_object_get(row, "label") ? "label" : "name";
        index_of_name(self, cli_html_name(json_get_string(row, key)));
    }
}

static void emit(builder *self, size_t device, const span *item) {
    lane *to = &self->lanes[device];
    if (!to->spans) {
        json_t *lanes = json_object_get(self->timeline->devices[device], "lanes");
        json_t *entry = json_append_object(lanes);
        json_set_string(entry, "kind", self->kind->name);
        json_set_number(entry, "slice_seconds", self->slice_seconds);
        json_set_number(entry, "tick_seconds", TICK_SECONDS);
        to->spans = json_set_array(entry, "spans");
    }
    int64_t tick = llround(item->start / TICK_SECONDS);
    double seconds = item->end - item->start;
    const int64_t numbers[] = {tick - to->last_tick, llround(seconds / TICK_SECONDS),
                               index_of_label(self, item->label), item->count,
                               llround(100 * fmin(item->busy_seconds / seconds, 1))};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        json_array_append_new(to->spans, json_integer(numbers[i]));
    to->last_tick = tick;
}

static void end_slice(builder *self, size_t device) {
    lane *from = &self->lanes[device];
    if (from->merged.count == 0)
        return;
    double most = 0;
    for (size_t i = 0; i < MOST_TALLIES; i++) {
        from->merged.label =
            from->tallies[i].seconds > most ? from->tallies[i].label : from->merged.label;
        most = fmax(most, from->tallies[i].seconds);
    }
    emit(self, device, &from->merged);
    from->merged.count = 0;
    memset(from->tallies, 0, sizeof from->tallies);
}

/* A label that finds no room takes the place of the one with the least time. */
static void tally(lane *to, const span *item) {
    size_t least = 0;
    for (size_t i = 0; i < MOST_TALLIES; i++) {
        if (to->tallies[i].label == item->label) {
            to->tallies[i].seconds += item->busy_seconds;
            return;
        }
        least = to->tallies[i].seconds < to->tallies[least].seconds ? i : least;
    }
    to->tallies[least].label = item->label;
    to->tallies[least].seconds = item->busy_seconds;
}

static void add_span(builder *self, size_t device, const span *item) {
    lane *to = &self->lanes[device];
    span *merged = &to->merged;
    if (item->busy_seconds >= self->slice_seconds) {
        /* Those before it and those after it would otherwise be drawn across it. */
        end_slice(self, device);
        emit(self, device, item);
        return;
    }
    if (item->start >= merged->start + self->slice_seconds)
        end_slice(self, device);
    if (merged->count == 0)
        *merged = (span){.start = item->start, .end = item->start, .label = item->label};
    merged->busy_seconds += fmax(0, item->end - fmax(item->start, merged->end));
    merged->end = fmax(merged->end, item->end);
    merged->count++;
    tally(to, item);
}

/* `what` may use `first` and `last`, which are a span's times within the run. */
static sqlite3_stmt *query(builder *self, const char *what, const char *order) {
    cli_timeline *timeline = self->timeline;
    char *sql =
        text_format("SELECT %s FROM (SELECT device, label, start_seconds, "
                    "max(start_seconds - ?1, 0) AS first, min(end_seconds - ?1, ?2) AS last "
                    "FROM %s) WHERE last >= first %s",
                    what, self->kind->rows, order);
    sqlite3_stmt *rows = cli_reader_query(&timeline->reader, sql);
    free(sql);
    sqlite3_bind_double(rows, 1, timeline->start);
    sqlite3_bind_double(rows, 2, timeline->seconds);
    return rows;
}

/* Each slice of a lane gives at most one span, and each long span two. */
static double choose_slice(builder *self) {
    cli_timeline *timeline = self->timeline;
    sqlite3_stmt *rows = query(self, "count(*), total(last - first), count(DISTINCT device)", "");
    double slice = 0;
    if (cli_reader_next(&timeline->reader, rows) &&
        cli_column_number(rows, 0) > self->kind->most_spans)
        slice = (cli_column_number(rows, 2) * timeline->seconds + 2 * cli_column_number(rows, 1)) /
                self->kind->most_spans;
    sqlite3_finalize(rows);
    return slice;
}

static void add_kind(cli_timeline *timeline, const lane_kind *kind, json_t *names) {
    size_t device, first_shown = 0, device_count = timeline->summary->device_count;
    while (!timeline->devices[first_shown])
        first_shown++;
    builder self = {.timeline = timeline,
                    .kind = kind,
                    .lanes = xalloc(device_count * sizeof(lane)),
                    .names = json_set_array(names, kind->name),
                    .name_indices = json_object(),
                    .label_indices = json_object()};
    reserve_names(&self);
    self.slice_seconds = choose_slice(&self);
    sqlite3_stmt *rows = query(&self, "device, label, first, last", "ORDER BY start_seconds");
    while (cli_reader_next(&timeline->reader, rows) &&
           cli_column_index(&timeline->reader, rows, 0, device_count, "device", &device)) {
        double start = cli_column_number(rows, 2), end = cli_column_number(rows, 3);
        device = kind->is_on_host ? first_shown : device;
        if (timeline->devices[device] && cli_reader_check_times(&timeline->reader, start, end))
            add_span(&self, device,
                     &(span){start, end, sqlite3_column_int64(rows, 1), 1, end - start});
    }
    for (device = 0; device < device_count; device++)
        end_slice(&self, device);
    sqlite3_finalize(rows);
    sqlite3_finalize(self.label_query);
    json_decref(self.name_indices);
    json_decref(self.label_indices);
    free(self.lanes);
}

void cli_timeline_add_lanes(cli_timeline *timeline, json_t *names) {
    for (size_t i = 0; i < COUNT_OF(kinds) && timeline->shown_count > 0; i++)
        if (!kinds[i].needs_profile || cli_is_profile(timeline->summary))
            add_kind(timeline, &kinds[i], names);
}
