#include "render/occupancy.h"

#include "common/json.h"
#include "common/text.h"
#include "render/csv.h"
#include "render/occupancy_plot.h"
#include "render/table.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void print_heading(FILE *stream, const json_t *entry) {
    char *kernel = text_harmless(json_get_string(entry, "kernel"));
    terminal_print(stream, STYLE_BOLD, "%s%s%s", kernel, kernel[0] ? " on " : "",
                   json_get_string(entry, "architecture"));
    free(kernel);
    fprintf(stream,
            ": %" PRId64 " threads, %" PRId64 " registers, %" PRId64 " bytes of shared memory\n",
            json_get_count(entry, "block"), json_get_count(entry, "registers"),
            json_get_count(entry, "shared_bytes"));
}

static void add_occupancy(text_table *table, const json_t *entry) {
    int64_t blocks = json_get_count(entry, "blocks_per_unit");
    text_table_add(table, "Occupancy");
    if (blocks == 0)
        text_table_add(table, "0%%: the kernel cannot launch");
    else
        text_table_add(
            table, "%.3g%%: %" PRId64 " block%s per unit, %" PRId64 " of %" PRId64 " warps",
            100 * json_get_number(entry, "occupancy"), blocks, blocks == 1 ? "" : "s",
            json_get_count(entry, "warps_per_unit"), json_get_count(entry, "max_warps_per_unit"));
    if (json_get_count(entry, "waves_per_simd") >= 0) {
        text_table_add(table, "Waves per SIMD");
        text_table_add(table, "%" PRId64 ", as the compiler counts them",
                       json_get_count(entry, "waves_per_simd"));
    }
    const json_t *advice = json_object_get(entry, "advice");
    for (size_t i = 0; i < json_array_size(advice); i++) {
        const json_t *item = json_array_get(advice, i);
        text_table_add(table, "%s", i == 0 ? "Limited by" : "");
        text_table_add(table, "%s (%s)", json_get_string(item, "limiter"),
                       json_get_string(item, "message"));
    }
}

static void add_best_block(text_table *table, const json_t *entry) {
    int64_t best = json_get_count(entry, "best_block");
    int64_t grid = json_get_count(entry, "min_grid_blocks");
    text_table_add(table, "Best block");
    if (best < 0)
        text_table_add(table, "none: no size launches");
    else
        text_table_add(table, "%" PRId64 " threads, for %.3g%%", best,
                       100 * json_get_number(entry, "best_occupancy"));
    if (grid >= 0) {
        text_table_add(table, "Smallest grid");
        text_table_add(table, "%" PRId64 " of those fill %" PRId64 " units", grid,
                       json_get_count(entry, "compute_units"));
    }
}

static void add_bandwidth(text_table *table, const json_t *entry) {
    double plain = json_get_number(entry, "plain_bytes_per_second");
    double hiding = json_get_number(entry, "latency_hiding_bytes_per_second");
    if (isnan(plain))
        return;
    text_table_add(table, "Bandwidth");
    text_table_add(table, "%.5g GB/s by the plain model", plain / 1e9);
    text_table_add(table, "%s", "");
    if (isnan(hiding))
        text_table_add(table, "the latency-hiding model needs --units");
    else
        text_table_add(
            table, "%.5g GB/s by the latency-hiding model, at %.4g ns and %.4g bytes per thread",
            hiding / 1e9, json_get_number(entry, "latency_seconds") * 1e9,
            json_get_number(entry, "bytes_per_thread"));
}

static void print_entry(FILE *stream, const json_t *entry) {
    static const text_column columns[] = {{NULL, ALIGN_LEFT}, {NULL, ALIGN_LEFT}};
    print_heading(stream, entry);
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    add_occupancy(&table, entry);
    add_best_block(&table, entry);
    add_bandwidth(&table, entry);
    text_table_finish(&table, stream);
    occupancy_plot(stream, entry);
}

static void print_text(FILE *stream, const json_t *result) {
    const json_t *kernels = json_object_get(result, "kernels");
    if (!kernels)
        print_entry(stream, result);
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        fputs(i ? "\n" : "", stream);
        print_entry(stream, json_array_get(kernels, i));
    }
}

static void print_csv(FILE *stream, const json_t *result) {
    static const char *const columns[] = {"kernel",
                                          "architecture",
                                          "verified",
                                          "block",
                                          "registers",
                                          "shared_bytes",
                                          "barriers",
                                          "blocks_per_unit",
                                          "warps_per_unit",
                                          "max_warps_per_unit",
                                          "occupancy",
                                          "waves_per_simd",
                                          "limiters",
                                          "best_block",
                                          "min_grid_blocks",
                                          "plain_bytes_per_second",
                                          "latency_hiding_bytes_per_second",
                                          NULL};
    const json_t *kernels = json_object_get(result, "kernels");
    csv_table(stream, columns, kernels ? kernels : result);
}

const json_views occupancy_views = {.text = print_text, .csv = print_csv};
