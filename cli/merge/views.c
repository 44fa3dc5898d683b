#include "merge/result.h"

#include "common/json.h"
#include "common/text.h"
#include "merge/roll.h"
#include "render/energy.h"
#include "render/table.h"
#include "render/terminal.h"
#include "report/result.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SHOWN_ROWS = 32 };

static void print_count(FILE *stream, const json_t *result, const char *key, const char *noun) {
    size_t count = json_array_size(json_object_get(result, key));
    fprintf(stream, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_job(FILE *stream, const json_t *result) {
    const char *job = json_get_string(result, "job");
    terminal_print(stream, STYLE_PLAIN, "  Job:         %s%s", job, *job ? ", " : "");
    print_count(stream, result, "ranks", "rank");
    fputs(" on ", stream);
    print_count(stream, result, "nodes", "node");
    fputs(" with ", stream);
    print_count(stream, result, "devices", "GPU");
    if (!json_is_true(json_object_get(result, "complete")))
        terminal_print(stream, STYLE_YELLOW, "; incomplete");
    fputc('\n', stream);
}

static void print_imbalance(FILE *stream, const char *heading, const json_t *imbalance) {
    if (!json_is_object(imbalance))
        return;
    const char *id = cli_short_id(imbalance);
    terminal_print(stream, STYLE_PLAIN, "  %-13s%s to %s; %s%s%s used %.1f%% more than the mean\n",
                   heading, spell_quantity_at(imbalance, "min_joules", "J").text,
                   spell_quantity_at(imbalance, "max_joules", "J").text, id, *id ? " on " : "",
                   json_get_string(imbalance, "host"),
                   100 * json_get_number(imbalance, "above_mean"));
}

static void add_shared_cells(text_table *table, const json_t *row) {
    char *ranks = cli_describe_ranks(json_object_get(row, "ranks"));
    text_table_add(table, "%s", ranks);
    free(ranks);
    text_table_add(table, "%s", spell_quantity_at(row, "seconds", "s").text);
    text_table_add(table, "%s", spell_joules(row).text);
    text_table_add(table, "%s", spell_quantity_at(row, "mean_watts", "W").text);
}

static void add_node(text_table *table, const json_t *node) {
    const json_t *cpu = json_object_get(node, "cpu");
    text_table_add(table, "%" PRId64, json_get_count(node, "gpu_count"));
    add_shared_cells(table, node);
    text_table_add(table, "%s", json_is_object(cpu) ? spell_joules(cpu).text : "unknown");
}

static void add_gpu(text_table *table, const json_t *gpu) {
    text_table_add(table, "%s", cli_short_id(gpu));
    add_shared_cells(table, gpu);
    text_table_add(table, "%s", json_get_string(gpu, "name"));
}

static void print_rows(FILE *stream, const json_t *rows, bool are_nodes) {
    const text_column columns[] = {
        {"Node", ALIGN_LEFT},
        {are_nodes ? "GPUs" : "GPU", are_nodes ? ALIGN_RIGHT : ALIGN_LEFT},
        {"Ranks", ALIGN_LEFT},
        {"Time", ALIGN_RIGHT},
        {"GPU energy", ALIGN_RIGHT},
        {"Mean", ALIGN_RIGHT},
        {are_nodes ? "CPU, apart" : "Name", ALIGN_LEFT}};
    size_t count = json_array_size(rows);
    if (count == 0)
        return;
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (size_t i = 0; i < count && i < SHOWN_ROWS; i++) {
        text_table_add(&table, "%s", json_get_string(json_array_get(rows, i), "host"));
        (are_nodes ? add_node : add_gpu)(&table, json_array_get(rows, i));
    }
    fputc('\n', stream);
    text_table_finish(&table, stream);
    render_omitted(stream, "  ", count, SHOWN_ROWS);
}

static void print_text(FILE *stream, const json_t *result) {
    /* The tables of a run have no column for the node. */
    json_t *without_devices = json_copy((json_t *)result);
    json_object_del(without_devices, "devices");
    cli_run_views.text(stream, without_devices);
    print_job(stream, result);
    const json_t *imbalance = json_object_get(result, "imbalance");
    print_imbalance(stream, "Per node:", json_object_get(imbalance, "nodes"));
    print_imbalance(stream, "Per GPU:", json_object_get(imbalance, "gpus"));
    print_rows(stream, json_object_get(result, "nodes"), true);
    print_rows(stream, json_object_get(result, "devices"), false);
    cli_print_profile(stream, without_devices);
    json_decref(without_devices);
}

const json_views cli_job_views = {.text = print_text, .csv = cli_print_run_csv};
