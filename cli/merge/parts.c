#include "merge/parts.h"

#include "common/json.h"
#include "common/text.h"
#include "common/times.h"
#include "recording/description.h"
#include "recording/replay.h"
#include "recording/rows.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Far beyond any device, and small enough for sums to stay finite. */
#define MOST_JOULES 1e18

static void read_energy(cli_reader *reader, sqlite3_stmt *row, cli_device_summary *device) {
    erg_energy *energy = &device->energy;
    double *numbers[] = {&energy->seconds,        &energy->joules,           &energy->joules_error,
                         &energy->dynamic_joules, &energy->peak_watts,       &energy->idle_watts,
                         &energy->coverage,       &energy->integrated_joules};
    int column = 1;
    bool is_sound = true;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        *numbers[i] = cli_column_number(row, column++);
        is_sound = is_sound && !(*numbers[i] < 0 || *numbers[i] > MOST_JOULES);
    }
    energy->sample_count = (uint32_t)sqlite3_column_int64(row, column++);
    int method = sqlite3_column_int(row, column++);
    energy->warnings = (uint32_t)sqlite3_column_int64(row, column);
    energy->mean_watts = energy->joules / (energy->seconds * energy->coverage);
    energy->power_limit_watts = device->model.power_limit_watts;
    if (!is_sound || !is_time_span(0, energy->seconds) || energy->coverage > 1 ||
        method < ERG_METHOD_NONE || method > ERG_METHOD_MODELLED ||
        (method == ERG_METHOD_NONE) != (bool)isnan(energy->joules))
        cli_reader_fail(reader, "it is damaged: a device's energy makes no sense");
    else
        energy->method = (erg_method)method;
}

/* False unless the recording has every device's. */
static bool read_energies(cli_reader *reader, cli_summary *summary) {
    if (cli_reader_number(reader, "SELECT count(*) FROM sqlite_master WHERE name = 'energies'") !=
        1)
        return false;
    sqlite3_stmt *rows = cli_reader_query(
        reader, "SELECT device, seconds, joules, joules_error, dynamic_joules, peak_watts, "
                "idle_watts, coverage, integrated_joules, sample_count, method, warnings "
                "FROM energies ORDER BY device");
    size_t count = 0;
    while (count < summary->device_count && cli_reader_next(reader, rows) &&
           cli_column_number(rows, 0) == (double)count)
        read_energy(reader, rows, &summary->devices[count++]);
    sqlite3_finalize(rows);
    return count == summary->device_count;
}

static char *read_part(cli_part *part) {
    cli_reader reader = cli_reader_open(part->path);
    cli_read_description(&reader, &part->summary);
    part->has_totals = read_energies(&reader, &part->summary);
    char *failure = cli_reader_close(&reader);
    if (!failure && !part->has_totals) {
        cli_summary_destroy(&part->summary);
        part->summary = cli_summary_create();
        failure = cli_replay(part->path, &part->summary);
    }
    const json_t *metadata = part->summary.metadata;
    const char *boot = json_get_string(metadata, "boot_id");
    double offset = json_get_number(metadata, "clock_offset_seconds");
    offset = isnan(offset) ? 0 : offset;
    part->machine = *boot ? boot : json_get_string(metadata, "host");
    part->start = json_get_number(metadata, "start_seconds") - offset;
    part->stop = json_get_number(metadata, "stop_seconds") - offset;
    if (!failure && !is_time_span(part->start, part->stop))
        failure = text_format("it is damaged: its clock's offset makes no sense");
    return failure;
}

static double number_of(const cli_part *part, const char *key) {
    return (double)json_get_count(part->summary.metadata, key);
}

/* 0 for two copies of one recording. */
static int compare_runs(const cli_part *a, const cli_part *b) {
    int order = strcmp(a->machine, b->machine);
    order = order ? order : cli_compare_numbers(a->start, b->start);
    order = order ? order : cli_compare_numbers(number_of(a, "pid"), number_of(b, "pid"));
    return order ? order : cli_compare_numbers(number_of(a, "rank"), number_of(b, "rank"));
}

/* Of copies, the one that got furthest comes first. */
static int compare_parts(const void *a, const void *b) {
    const cli_part *left = a, *right = b;
    int order = compare_runs(left, right);
    order = order ? order : cli_part_is_cut_off(left) - cli_part_is_cut_off(right);
    order = order ? order : cli_compare_numbers(right->stop, left->stop);
    return order ? order : strcmp(left->path, right->path);
}

static void drop_duplicates(cli_parts *parts) {
    qsort(parts->items, parts->count, sizeof *parts->items, compare_parts);
    size_t kept = 0;
    for (size_t i = 0; i < parts->count; i++) {
        if (kept > 0 && compare_runs(&parts->items[kept - 1], &parts->items[i]) == 0)
            cli_summary_destroy(&parts->items[i].summary);
        else
            parts->items[kept++] = parts->items[i];
    }
    parts->duplicates = parts->count - kept;
    parts->count = kept;
}

cli_parts cli_parts_load(char *const *paths, size_t count, json_t *result) {
    cli_parts parts = {.items = xresize(NULL, count, sizeof(cli_part))};
    terminal_progress("reading %zu recordings", count);
    for (size_t i = 0; i < count; i++) {
        cli_part part = {.path = paths[i], .summary = cli_summary_create()};
        char *failure = read_part(&part);
        if (failure)
            cli_summary_destroy(&part.summary);
        else
            parts.items[parts.count++] = part;
        cli_part_failed(result, paths[i], failure);
    }
    drop_duplicates(&parts);
    return parts;
}

void cli_parts_free(cli_parts *parts) {
    for (size_t i = 0; i < parts->count; i++)
        cli_summary_destroy(&parts->items[i].summary);
    free(parts->items);
}

void cli_part_failed(json_t *result, const char *path, char *failure) {
    if (!failure)
        return;
    json_t *entry = json_append_object(json_object_get(result, "unreadable"));
    json_set_string(entry, "file", path);
    json_set_string(entry, "cause", failure);
    free(failure);
}

char *cli_part_name(const cli_part *part) {
    int64_t rank = json_get_count(part->summary.metadata, "rank");
    return rank < 0 ? text_format("%s", part->path) : text_format("rank %" PRId64, rank);
}

bool cli_part_is_cut_off(const cli_part *part) {
    return json_has_warning(part->summary.metadata, "cut_off");
}
