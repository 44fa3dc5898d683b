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

static bool is_final(const json_t *frame) {
    return json_is_true(json_object_get(frame, "final"));
}

static short_text spell_process(const json_t *process) {
    short_text phrase;
    char *name = text_harmless(json_get_string(process, "name"));
    snprintf(phrase.text, sizeof phrase.text, "%.60s (pid %d)", name,
             (int)json_get_count(process, "pid"));
    free(name);
    return phrase;
}

static void print_line(FILE *stream, const json_t *frame, const json_t *device) {
    char *name = text_harmless(json_get_string(device, "name"));
    terminal_print(stream, STYLE_PLAIN, "%s  %s  %8s  %s in %s, %s mean  %s",
                   json_get_string(frame, "time"), json_short_id(device),
                   is_final(frame) ? "total" : spell_quantity_at(device, "watts", "W").text,
                   spell_joules(device).text, spell_quantity_at(device, "seconds", "s").text,
                   spell_quantity_at(device, "mean_watts", "W").text, name);
    free(name);
    const json_t *processes = json_object_get(device, "processes");
    for (size_t i = 0; i < json_array_size(processes) && i < SHOWN_PROCESSES; i++) {
        const json_t *process = json_array_get(processes, i);
        fprintf(stream, "%s %s about %s", i ? "," : ":", spell_process(process).text,
                spell_quantity_at(process, "watts", "W").text);
    }
    fputs(json_array_size(processes) > SHOWN_PROCESSES ? " and more\n" : "\n", stream);
}

static void print_row(FILE *stream, const json_t *frame, const json_t *device) {
    json_t *row = json_copy((json_t *)device);
    json_object_update_missing(row, (json_t *)frame);
    csv_row(stream, csv_columns, row);
    json_decref(row);
}

void render_watch_lines(FILE *stream, output_format format, const watch_frame *frame) {
    json_t *root = json_of_frame(frame), *device;
    size_t i;
    if (format == FORMAT_JSON) {
        json_dumpf(root, stream, JSON_COMPACT | JSON_ENSURE_ASCII | RESULT_JSON_PRECISION);
        fputc('\n', stream);
    } else {
        json_array_foreach(json_object_get(root, "devices"), i, device) {
            (format == FORMAT_CSV ? print_row : print_line)(stream, root, device);
        }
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

static void draw_processes(FILE *stream, const json_t *processes) {
    size_t count = json_array_size(processes);
    for (size_t i = 0; i < count && i < SHOWN_PROCESSES; i++) {
        const json_t *process = json_array_get(processes, i);
        fprintf(stream, "  ~%-8s %s\n", spell_quantity_at(process, "watts", "W").text,
                spell_process(process).text);
    }
    if (count > SHOWN_PROCESSES)
        terminal_print(stream, STYLE_DIM, "  and %zu more\n", count - SHOWN_PROCESSES);
}

static void draw_device(FILE *stream, const json_t *device, const watched_device *watched,
                        int columns) {
    char *name = text_harmless(json_get_string(device, "name"));
    terminal_print(stream, STYLE_BOLD, "%s", name);
    terminal_print(stream, STYLE_DIM, "  %s\n", json_short_id(device));
    free(name);
    terminal_print(stream, STYLE_GREEN, "  %-8s", spell_quantity_at(device, "watts", "W").text);
    terminal_print(stream, STYLE_PLAIN, "  %s", spell_joules(device).text);
    if (columns >= NARROW_COLUMNS)
        terminal_print(stream, STYLE_DIM, "  %s", spell_watts(device).text);
    fputc('\n', stream);
    draw_sparkline(stream, watched, json_get_number(device, "power_limit_watts"), columns);
    draw_processes(stream, json_object_get(device, "processes"));
}

void render_watch_screen(FILE *stream, const watch_frame *frame, int columns) {
    json_t *root = json_of_frame(frame), *entries = json_object_get(root, "devices");
    long seconds = lround(fmax(json_get_number(json_array_get(entries, 0), "seconds"), 0));
    terminal_print(stream, STYLE_DIM, "gpuerg watch  %ld:%02ld:%02ld  Ctrl-C or q ends it\n",
                   seconds / 3600, seconds / 60 % 60, seconds % 60);
    for (size_t i = 0; i < json_array_size(entries); i++)
        draw_device(stream, json_array_get(entries, i), &frame->devices[i], columns);
    json_decref(root);
}
