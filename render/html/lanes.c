/* Where spans are too many, the short ones that start in one slice of time become one, named after
 * the label with the most time in it. Spans longer than a slice stay as they are. */
#include "analysis/names.h"
#include "common/json.h"
#include "render/html/data.h"
#include "render/html/timeline.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TALLIES = 64, NAME_BUDGET_BYTES = 80000, UNNAMED = -1 };
#define TICK_SECONDS 1e-7

typedef struct {
    const char *name;
    span_kind spans;
    int most_spans; /* of all devices together */
} lane_kind;

static const lane_kind kinds[] = {{"regions", SPAN_REGION, 7000},
                                  {"ranges", SPAN_RANGE, 5000},
                                  {"replays", SPAN_REPLAY, 500},
                                  {"kernels", SPAN_LAUNCH, 24000}};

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
    html_timeline *timeline;
    const lane_kind *kind;
    double slice_seconds; /* 0 if every span stays */
    lane *lanes;          /* one for each device */
    json_t *names;
    json_t *name_indices;
    json_t *label_indices;
    size_t name_bytes;
} builder;

static json_t *read_name(builder *self, int64_t label) {
    const char *text = recording_label(self->timeline->reader, label);
    /* A range's label is its whole path. */
    const char *innermost = self->kind->spans == SPAN_RANGE ? strrchr(text, '\n') : NULL;
    bool is_symbol = self->kind->spans == SPAN_REPLAY || self->kind->spans == SPAN_LAUNCH;
    char *readable = is_symbol ? name_of_symbol(text) : NULL;
    const char *plain = innermost ? innermost + 1 : text;
    json_t *name = html_name(readable ? readable : plain);
    free(readable);
    return name;
}

/* Consumes `name`. */
static int64_t index_of_name(builder *self, json_t *name) {
    const char *text = json_string_value(name);
    int64_t index = json_get_count(self->name_indices, text);
    if (index == UNNAMED && self->name_bytes < NAME_BUDGET_BYTES) {
        self->name_bytes += html_data_size(name) + 1;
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
        index_of_name(self, html_name(json_get_string(row, key)));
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

static recording_cursor open_spans(const builder *self) {
    return recording_spans(self->timeline->reader, self->kind->spans,
                           self->timeline->summary->device_count);
}

/* Its part within the run, and in the run's time. */
static bool next_within(const html_timeline *timeline, recording_cursor *spans,
                        recorded_span *row) {
    while (next_span(spans, row)) {
        row->start = fmax(row->start - timeline->start, 0);
        row->end = fmin(row->end - timeline->start, timeline->seconds);
        if (row->end >= row->start)
            return true;
    }
    return false;
}

/* Each slice of a lane gives at most one span, and each long span two. */
static double choose_slice(const builder *self) {
    bool *has_lane = xalloc(self->timeline->summary->device_count * sizeof *has_lane);
    double count = 0, seconds = 0;
    recording_cursor spans = open_spans(self);
    for (recorded_span row; next_within(self->timeline, &spans, &row);
         has_lane[row.device] = true) {
        seconds += 2 * (row.end - row.start) + (has_lane[row.device] ? 0 : self->timeline->seconds);
        count++;
    }
    free(has_lane);
    return count > self->kind->most_spans ? seconds / self->kind->most_spans : 0;
}

static void add_kind(html_timeline *timeline, const lane_kind *kind, json_t *names) {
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
    recording_cursor spans = open_spans(&self);
    for (recorded_span row; next_within(timeline, &spans, &row);) {
        /* Ranges have no device, and are shown with the first. */
        device = kind->spans == SPAN_RANGE ? first_shown : row.device;
        if (timeline->devices[device])
            add_span(&self, device, &(span){row.start, row.end, row.label, 1, row.end - row.start});
    }
    for (device = 0; device < device_count; device++)
        end_slice(&self, device);
    json_decref(self.name_indices);
    json_decref(self.label_indices);
    free(self.lanes);
}

void timeline_add_lanes(html_timeline *timeline, json_t *names) {
    for (size_t i = 0; i < COUNT_OF(kinds) && timeline->shown_count > 0; i++)
        if (kinds[i].spans == SPAN_REGION || *timeline->summary->metadata.profile)
            add_kind(timeline, &kinds[i], names);
}
