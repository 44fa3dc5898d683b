#include "render/watch.h"
#include "common/json.h"
#include "common/text.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NARROW_COLUMNS = 72, SHOWN_PROCESSES = 5 };

static const char *const csv_columns[] = {"time",     "final", "name",  "unique_id",
                                          "pci",      "kind",  "watts", CSV_ENERGY_COLUMNS,
                                          "warnings", NULL};

void render_watch_header(FILE *stream, output_format format) {
    if (format == FORMAT_CSV)
        csv_header(stream, csv_columns);
}

static short_text spell_process(const watched_device *watched, size_t index) {
    short_text phrase;
    int pid = watched->processes[index].pid;
    char *name = text_harmless(watch_process_name(watched, pid));
    snprintf(phrase.text, sizeof phrase.text, "%.60s (pid %d)", name, pid);
    free(name);
    return phrase;
}

static void print_line(FILE *stream, const watch_frame *frame, size_t index) {
    const device_summary *device = &frame->summary->devices[index];
    const watched_device *watched = &frame->devices[index];
    char *name = text_harmless(device->identity.name);
    terminal_print(stream, STYLE_PLAIN, "%s  %s  %8s  %s in %s, %s mean  %s",
                   watch_time(frame).text, device_short_id(&device->identity),
                   frame->is_final ? "total" : spell_quantity(watch_watts(watched), "W").text,
                   spell_energy(&device->energy).text,
                   spell_quantity(device->energy.seconds, "s").text,
                   spell_quantity(device->energy.mean_watts, "W").text, name);
    free(name);
    size_t count = frame->is_final ? 0 : watched->process_count;
    for (size_t i = 0; i < count && i < SHOWN_PROCESSES; i++)
        fprintf(stream, "%s %s about %s", i ? "," : ":", spell_process(watched, i).text,
                spell_quantity(watched->processes[i].watts, "W").text);
    fputs(count > SHOWN_PROCESSES ? " and more\n" : "\n", stream);
}

static void print_row(FILE *stream, const json_t *frame, const json_t *device) {
    json_t *row = json_copy((json_t *)device);
    json_object_update_missing(row, (json_t *)frame);
    csv_row(stream, csv_columns, row);
    json_decref(row);
}

void render_watch_lines(FILE *stream, output_format format, const watch_frame *frame) {
    json_t *root = json_of_frame(frame);
    for (size_t i = 0; i < frame->summary->device_count; i++) {
        json_t *row = json_array_get(json_object_get(root, "devices"), i);
        if (format == FORMAT_TEXT)
            print_line(stream, frame, i);
        else if (format == FORMAT_CSV)
            print_row(stream, root, row);
    }
    if (format == FORMAT_JSON) {
        json_dumpf(root, stream, JSON_COMPACT | JSON_ENSURE_ASCII | RESULT_JSON_PRECISION);
        fputc('\n', stream);
    }
    json_decref(root);
}

/* A message's figures change with each frame, so only its code and its subject count. */
static bool is_news(warning_list *told, const char *code, const char *message) {
    size_t count = told->count;
    warnings_add(told, code, "%.*s", (int)strcspn(message, " "), message);
    return told->count > count;
}

void render_watch_warnings(FILE *stream, const watch_frame *frame, warning_list *told) {
    json_t *root = json_of_frame(frame), *warning;
    size_t i;
    json_array_foreach(json_object_get(root, "warnings"), i, warning) {
        warning_entry entry = {json_get_string(warning, "code"),
                               json_get_string(warning, "message")};
        if (!told || is_news(told, entry.code, entry.message))
            render_warnings(stream, FORMAT_WARNINGS, (warning_list){&entry, 1});
    }
    json_decref(root);
}

/* From 0 to the power limit, or to the highest value shown where that is above it or unknown. */
static void draw_sparkline(FILE *stream, const watched_device *watched, double limit, int columns) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const int scale_columns = 14, levels = COUNT_OF(bars);
    size_t width = (size_t)fmin(fmax(columns - scale_columns, 1), WATCH_HISTORY);
    size_t first = watched->count > width ? watched->count - width : 0;
    double top = limit > 0 ? limit : 0;
    for (size_t i = first; i < watched->count; i++)
        top = fmax(top, watched->watts[i % WATCH_HISTORY]);
    fputs("  ", stream);
    for (size_t i = first; i < watched->count; i++) {
        double watts = watched->watts[i % WATCH_HISTORY];
        int level = (int)fmin(fmax(levels * watts / top, 0), levels - 1);
        terminal_print(stream, isnan(watts) ? STYLE_YELLOW : STYLE_CYAN, "%s",
                       isnan(watts) ? "·" : bars[level]);
    }
    if (top > 0)
        terminal_print(stream, STYLE_DIM, "%*s █ %s", (int)(width - (watched->count - first)), "",
                       spell_quantity(top, "W").text);
    fputc('\n', stream);
}

static void draw_device(FILE *stream, const device_summary *device, const watched_device *watched,
                        int columns) {
    char *name = text_harmless(device->identity.name);
    terminal_print(stream, STYLE_BOLD, "%s", name);
    terminal_print(stream, STYLE_DIM, "  %s\n", device_short_id(&device->identity));
    free(name);
    terminal_print(stream, STYLE_GREEN, "  %-8s", spell_quantity(watch_watts(watched), "W").text);
    terminal_print(stream, STYLE_PLAIN, "  %s", spell_energy(&device->energy).text);
    if (columns >= NARROW_COLUMNS)
        terminal_print(stream, STYLE_DIM, "  %s", spell_power(&device->energy).text);
    fputc('\n', stream);
    draw_sparkline(stream, watched, device->model.power_limit_watts, columns);
    size_t count = watched->process_count;
    for (size_t i = 0; i < count && i < SHOWN_PROCESSES; i++)
        fprintf(stream, "  ~%-8s %s\n", spell_quantity(watched->processes[i].watts, "W").text,
                spell_process(watched, i).text);
    if (count > SHOWN_PROCESSES)
        terminal_print(stream, STYLE_DIM, "  and %zu more\n", count - SHOWN_PROCESSES);
}

void render_watch_screen(FILE *stream, const watch_frame *frame, int columns) {
    const run_summary *summary = frame->summary;
    long seconds = summary->device_count ? lround(fmax(summary->devices->energy.seconds, 0)) : 0;
    terminal_print(stream, STYLE_DIM, "gpuerg watch  %ld:%02ld:%02ld  Ctrl-C or q ends it\n",
                   seconds / 3600, seconds / 60 % 60, seconds % 60);
    for (size_t i = 0; i < summary->device_count; i++)
        draw_device(stream, &summary->devices[i], &frame->devices[i], columns);
}
