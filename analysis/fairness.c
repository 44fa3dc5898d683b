#include "analysis/fairness.h"

#include "common/arena.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const warning_entry *find_loss(warning_list warnings) {
    static const char *const losses[] = {"missing_ranks",  "cut_off_ranks",  "cut_off",
                                         "unreadable",     "no_sensor",      "gpu_unreadable",
                                         "backend_failed", "monitor_failed", NULL};
    return warnings_find_any(warnings, losses);
}

/* Why the work may not all have been done, or NULL. The caller frees it, as it does the next. */
static char *find_failure(const energy_result *result) {
    static const char *const stops[] = {"budget_reached", "runs_incomplete", "interrupted", NULL};
    const run_metadata *metadata = &result->metadata;
    const warning_entry *stop = warnings_find_any(result->warnings, stops);
    if (stop)
        return text_format("%s", stop->message);
    if (metadata->signal > 0)
        return text_format("signal %" PRId64 " ended the program", metadata->signal);
    if (metadata->exit_code > 0)
        return text_format("the program failed with exit status %" PRId64, metadata->exit_code);
    return NULL;
}

static char *find_gap(const energy_result *result) {
    static const char *const faults[] = {"sensors_disagree", "implausible_power", NULL};
    const erg_energy *total = &result_total(result)->energy;
    bool is_modelled = total->method == ERG_METHOD_MODELLED;
    const warning_entry *loss = is_modelled ? NULL : find_loss(result->warnings);
    loss = loss ? loss : warnings_find(result->warnings, "descendants_running");
    if (loss)
        return text_format("%s", loss->message);
    if (total->coverage < 1 && !is_modelled)
        return text_format(
            "part of its energy is unknown: a sensor was silent for %.3g%% of the time",
            100 * (1 - total->coverage));
    FOR_ROWS (row, &result->tables[TABLE_DEVICES]) {
        bool was_silent = warnings_find(row->warnings, "sensor_gap") || row->energy.coverage == 0;
        if (was_silent || warnings_find_any(row->warnings, faults))
            return text_format("part of its energy is unknown: the sensor of %s was %s",
                               row_short_id(row), was_silent ? "silent" : "faulty");
    }
    return NULL;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* One member of all of a result's GPUs, in an order that does not depend on theirs. */
static const char *list_devices(const energy_result *result, size_t offset) {
    const energy_row *only = result->benchmark.device;
    size_t count = only ? 1 : result->tables[TABLE_DEVICES].count;
    const char **texts = xresize(NULL, count, sizeof(char *));
    for (size_t i = 0; i < count; i++)
        texts[i] = FIELD_AT(const char *, only ? only : &result->tables[TABLE_DEVICES].rows[i],
                            &(field_spec){.offset = offset});
    qsort(texts, count, sizeof(char *), by_text);
    text_buffer list;
    text_buffer_open(&list);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(texts[first], texts[end]) == 0)
            end++;
        fputs(first ? ", " : "", list.stream);
        if (end - first > 1)
            fprintf(list.stream, "%zu × ", end - first);
        fputs(texts[first], list.stream);
    }
    free(texts);
    return intern_own(text_buffer_close(&list));
}

/* The warning's message, or NULL if they agree. Python's results name no device. */
static const char *warn_if_different(warning_list *warnings, const char *a, const char *b,
                                     const char *code, const char *meaning) {
    if (!*a || !*b || strcmp(a, b) == 0)
        return NULL;
    warnings_add(warnings, code, "%s: A has %.200s, and B has %.200s", meaning, a, b);
    return warnings->items[warnings->count - 1].message;
}

#define LISTS_OF(member)                                                                           \
    list_devices(&results[0], offsetof(energy_row, member)),                                       \
        list_devices(&results[1], offsetof(energy_row, member))

/* A pool of machines gives each run other boards of one model. On one machine, other boards mean
 * that another choice of GPUs was measured. */
static const char *compare_hardware(const energy_result results[2], warning_list *warnings) {
    const char *models = warn_if_different(warnings, LISTS_OF(name), "hardware_differs",
                                           "they do not cover the same GPUs");
    if (models)
        return models;
    const char *boards = warn_if_different(
        warnings, LISTS_OF(tags[TAG_DEVICE]), "hardware_differs",
        "the boards differ, and how their chips and sensors differ is not in the ±");
    warn_if_different(warnings, LISTS_OF(driver_version), "driver_differs", "the driver differs");
    erg_method a = result_total(&results[0])->energy.method;
    erg_method b = result_total(&results[1])->energy.method;
    const char *methods = warn_if_different(warnings, erg_method_name(a), erg_method_name(b),
                                            "method_differs", "the method differs");
    if ((a == ERG_METHOD_MODELLED) != (b == ERG_METHOD_MODELLED))
        return methods;
    const char *host = results[0].metadata.host;
    return *host && strcmp(host, results[1].metadata.host) == 0 ? boards : NULL;
}

/* The number of ranks of which the result has just one, or 1. */
static int64_t ranks_beside(const energy_result *result) {
    return warnings_find(result->warnings, "one_rank") ? result->metadata.rank_count : 1;
}

const char *find_unfairness(const energy_result results[2], warning_list *warnings) {
    const char *first = NULL;
    for (int side = 0; side < 2; side++) {
        char *failure = find_failure(&results[side]);
        if (failure)
            warnings_add(warnings, "run_failed", "%c: %s, so it may not have done all its work",
                         'A' + side, failure);
        char *cause = failure ? failure : find_gap(&results[side]);
        if (cause && !first)
            first = intern_own(text_format("%c: %s", 'A' + side, cause));
        free(cause);
    }
    if (!first && ranks_beside(&results[0]) != ranks_beside(&results[1]))
        first = "they do not cover the same part of their jobs' GPUs, as one has a single rank of "
                "several; compare the reports on all the ranks' recordings";
    const char *hardware = compare_hardware(results, warnings);
    return first ? first : hardware ? hardware : "";
}
