#include "render/calibration_text.h"

#include "common/json.h"
#include "common/text.h"
#include "render/csv.h"
#include "render/energy.h"
#include "render/table.h"
#include "render/terminal.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* The figure at `key`, with the error at "KEY_error" if that is known. */
static short_text with_error(const json_t *object, const char *key, const char *unit) {
    char error_key[64];
    snprintf(error_key, sizeof error_key, "%s_error", key);
    short_text phrase = spell_quantity_at(object, key, unit);
    size_t length = strlen(phrase.text);
    if (!isnan(json_get_number(object, error_key)))
        snprintf(phrase.text + length, sizeof phrase.text - length, " ± %.40s",
                 spell_quantity_at(object, error_key, unit).text);
    return phrase;
}

static void print_origin(FILE *stream, const json_t *entry) {
    double seconds = json_get_number(entry, "unix_seconds");
    char when[64] = "unknown";
    struct tm local;
    if (!isnan(seconds) && localtime_r(&(time_t){(time_t)seconds}, &local))
        strftime(when, sizeof when, "%Y-%m-%d %H:%M", &local);
    const char *path = json_get_string(entry, "file");
    fprintf(stream, "  Measured:     %s\n", when);
    terminal_print(stream, STYLE_PLAIN, "  File:         %s\n\n", path[0] ? path : "not stored");
}

static void print_device(FILE *stream, const json_t *entry) {
    terminal_print(stream, STYLE_BOLD, "%s", json_get_string(entry, "name"));
    terminal_print(stream, STYLE_PLAIN, " (%s)\n", json_get_string(entry, "unique_id"));
    fprintf(stream, "  Power:        %s idle, %s active, %s peak\n",
            spell_quantity_at(entry, "idle_watts", "W").text,
            spell_quantity_at(entry, "active_watts", "W").text,
            spell_quantity_at(entry, "peak_watts", "W").text);
    fprintf(stream, "  Arithmetic:   %s, at %s\n",
            with_error(entry, "flops_per_joule", "FLOP/J").text,
            spell_quantity_at(entry, "flops_per_second", "FLOP/s").text);
    fprintf(stream, "  Memory:       %s, at %s\n", with_error(entry, "bytes_per_joule", "B/J").text,
            spell_quantity_at(entry, "bytes_per_second", "B/s").text);
    if (!json_has_warning(entry, "no_sensor")) {
        bool is_continuous = json_get_number(entry, "counter_period_seconds") == 0;
        fprintf(stream, "  Counter:      period %s, lag %s\n",
                is_continuous ? "too short to see"
                              : with_error(entry, "counter_period_seconds", "s").text,
                with_error(entry, "counter_lag_seconds", "s").text);
        fprintf(stream, "  Samples:      lag %s\n",
                with_error(entry, "power_lag_seconds", "s").text);
    }
    if (json_is_object(json_object_get(entry, "joules_per_count")))
        fputs("  Profiles:     use hardware counters, whose costs have been learnt\n", stream);
    print_origin(stream, entry);
}

static const char *explain(const char *basis) {
    if (strcmp(basis, "estimated") == 0)
        return "estimated: throughput / power limit";
    return strcmp(basis, "guessed") == 0 ? "guessed: throughput / a typical power" : basis;
}

static void print_ranking(FILE *stream, const json_t *result, const char *bound, const char *key,
                          const char *unit) {
    static const text_column columns[] = {{NULL, ALIGN_RIGHT},
                                          {NULL, ALIGN_LEFT},
                                          {NULL, ALIGN_LEFT},
                                          {NULL, ALIGN_LEFT},
                                          {NULL, ALIGN_LEFT}};
    const json_t *ranking = json_object_get(json_object_get(result, "ranking"), bound);
    if (json_array_size(ranking) == 0)
        return;
    terminal_print(stream, STYLE_BOLD, "Most efficient for %s-bound work\n", bound);
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (size_t i = 0; i < json_array_size(ranking); i++) {
        const json_t *place = json_array_get(ranking, i);
        text_table_add(&table, "%zu.", i + 1);
        text_table_add(&table, "%s", json_get_string(place, "name"));
        text_table_add(&table, "%.12s", json_get_string(place, "unique_id"));
        text_table_add(
            &table, "%s",
            isnan(json_get_number(place, key)) ? "-" : spell_quantity_at(place, key, unit).text);
        text_table_add(&table, "%s", explain(json_get_string(place, "basis")));
    }
    text_table_finish(&table, stream);
}

static void print_text(FILE *stream, const json_t *result) {
    const json_t *devices = json_object_get(result, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        print_device(stream, json_array_get(devices, i));
    print_ranking(stream, result, "compute", "flops_per_joule", "FLOP/J");
    print_ranking(stream, result, "memory", "bytes_per_joule", "B/J");
}

static void print_csv(FILE *stream, const json_t *result) {
    /* clang-format off */
    static const char *const columns[] = {
        "name", "unique_id", "pci", "idle_watts", "active_watts", "peak_watts",
        "flops_per_second", "flops_per_joule", "flops_per_joule_error",
        "bytes_per_second", "bytes_per_joule", "bytes_per_joule_error",
        "counter_period_seconds", "counter_period_seconds_error",
        "counter_lag_seconds", "counter_lag_seconds_error",
        "power_lag_seconds", "power_lag_seconds_error", "warnings", NULL};
    /* clang-format on */
    csv_table(stream, columns, json_object_get(result, "devices"));
}

const json_views calibration_views = {.text = print_text, .csv = print_csv};
