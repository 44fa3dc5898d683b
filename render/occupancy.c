#include "render/occupancy.h"

#include "common/json.h"
#include "common/text.h"
#include "render/occupancy_plot.h"
#include "render/table.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void print_heading(FILE *stream, const kernel_occupancy *self) {
    char *name = text_harmless(self->name);
    terminal_print(stream, STYLE_BOLD, "%s%s%s", name, name[0] ? " on " : "", self->spec.name);
    free(name);
    fprintf(stream, ": %d threads, %d registers, %" PRId64 " bytes of shared memory\n",
            self->demand.threads_per_block, self->demand.registers,
            demand_shared_bytes(&self->demand));
}

static void add_occupancy(text_table *table, const kernel_occupancy *self) {
    const erg_occupancy *found = &self->found;
    text_table_add(table, "Occupancy");
    if (found->blocks_per_unit == 0)
        text_table_add(table, "0%%: the kernel cannot launch");
    else
        text_table_add(table, "%.3g%%: %d block%s per unit, %d of %d warps", 100 * found->occupancy,
                       found->blocks_per_unit, found->blocks_per_unit == 1 ? "" : "s",
                       found->warps_per_unit, found->max_warps_per_unit);
    if (self->spec.vendor == ERG_VENDOR_AMD) {
        text_table_add(table, "Waves per SIMD");
        text_table_add(table, "%d, as the compiler counts them", found->warps_per_partition);
    }
    for (size_t i = 0; i < self->limit_count; i++) {
        text_table_add(table, "%s", i == 0 ? "Limited by" : "");
        text_table_add(table, "%s (%s)", erg_limiter_name(self->limits[i].limiter),
                       self->limits[i].advice.text);
    }
}

static void add_best_block(text_table *table, const kernel_occupancy *self) {
    const erg_best_block *best = &self->best;
    text_table_add(table, "Best block");
    if (!best->threads_per_block) {
        text_table_add(table, "none: no size launches");
        return;
    }
    text_table_add(table, "%d threads, for %.3g%%", best->threads_per_block, 100 * best->occupancy);
    if (best->min_grid_blocks >= 0) {
        text_table_add(table, "Smallest grid");
        text_table_add(table, "%" PRId64 " of those fill %d units", best->min_grid_blocks,
                       self->spec.units);
    }
}

static void add_bandwidth(text_table *table, const kernel_occupancy *self) {
    if (isnan(self->plain_bytes_per_second))
        return;
    text_table_add(table, "Bandwidth");
    text_table_add(table, "%.5g GB/s by the plain model", self->plain_bytes_per_second / 1e9);
    text_table_add(table, "%s", "");
    if (isnan(self->latency_hiding_bytes_per_second))
        text_table_add(table, "the latency-hiding model needs --units");
    else
        text_table_add(
            table, "%.5g GB/s by the latency-hiding model, at %.4g ns and %.4g bytes per thread",
            self->latency_hiding_bytes_per_second / 1e9, self->traffic.latency_seconds * 1e9,
            self->traffic.bytes_per_thread);
}

static void print_text(FILE *stream, const void *subject) {
    const occupancy_result *result = subject;
    static const text_column columns[] = {{NULL, ALIGN_LEFT}, {NULL, ALIGN_LEFT}};
    for (size_t i = 0; i < result->count; i++) {
        const kernel_occupancy *kernel = &result->kernels[i];
        fputs(i ? "\n" : "", stream);
        print_heading(stream, kernel);
        text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
        add_occupancy(&table, kernel);
        add_best_block(&table, kernel);
        add_bandwidth(&table, kernel);
        text_table_finish(&table, stream);
        if (result->shows_curves)
            occupancy_plot(stream, &kernel->spec, &kernel->demand);
    }
}

static void set_inputs(json_t *entry, const erg_gpu_spec *spec, const erg_kernel_demand *demand) {
    json_set_string(entry, "architecture", spec->name);
    json_set_flag(entry, "verified", spec->verified);
    json_set_count(entry, "compute_units", spec->units);
    json_set_count(entry, "block", demand->threads_per_block);
    json_set_count(entry, "registers", demand->registers);
    json_set_count(entry, "shared_bytes", demand_shared_bytes(demand));
    json_set_count(entry, "barriers", demand->barriers);
}

static void set_figures(json_t *entry, const kernel_occupancy *self) {
    const erg_occupancy *found = &self->found;
    const erg_best_block *best = &self->best;
    json_set_count(entry, "blocks_per_unit", found->blocks_per_unit);
    json_set_count(entry, "warps_per_unit", found->warps_per_unit);
    json_set_count(entry, "max_warps_per_unit", found->max_warps_per_unit);
    json_set_number(entry, "occupancy", found->occupancy);
    json_set_count(entry, "waves_per_simd",
                   self->spec.vendor == ERG_VENDOR_AMD ? found->warps_per_partition : -1);
    json_set_count(entry, "allocated_shared_bytes", found->allocated_shared_bytes);
    json_set_count(entry, "best_block", best->threads_per_block ? best->threads_per_block : -1);
    json_set_number(entry, "best_occupancy", best->occupancy);
    json_set_count(entry, "min_grid_blocks", best->threads_per_block ? best->min_grid_blocks : -1);
}

static void set_limits(json_t *entry, const kernel_occupancy *self) {
    json_t *names = json_set_array(entry, "limiters"), *list = json_set_array(entry, "advice");
    for (const occupancy_limit *it = self->limits; it < self->limits + self->limit_count; it++) {
        json_array_append_new(names, json_string(erg_limiter_name(it->limiter)));
        json_t *item = json_append_object(list);
        json_set_string(item, "limiter", erg_limiter_name(it->limiter));
        json_set_count(item, "target", it->advice.target);
        json_set_count(item, "block", it->advice.threads_per_block);
        json_set_count(item, "blocks_per_unit", it->advice.blocks_per_unit);
        json_set_number(item, "occupancy", it->advice.occupancy);
        json_set_string(item, "message", it->advice.text);
    }
}

static void set_kernel(json_t *entry, const occupancy_result *result,
                       const kernel_occupancy *self) {
    if (result->is_of_file) {
        json_set_string(entry, "kernel", self->name);
        json_set_flag(entry, "unlinked", self->is_unlinked);
    }
    set_inputs(entry, &self->spec, &self->demand);
    set_figures(entry, self);
    set_limits(entry, self);
    if (!isnan(self->traffic.peak_bytes_per_second)) {
        json_set_number(entry, "plain_bytes_per_second", self->plain_bytes_per_second);
        json_set_number(entry, "latency_hiding_bytes_per_second",
                        self->latency_hiding_bytes_per_second);
        json_set_number(entry, "latency_seconds", self->traffic.latency_seconds);
        json_set_number(entry, "bytes_per_thread", self->traffic.bytes_per_thread);
    }
    if (result->shows_curves)
        occupancy_add_curves(&self->spec, &self->demand, entry);
}

/* A sole kernel's keys are at the top too. */
static void set_result(json_t *root, const void *subject) {
    const occupancy_result *result = subject;
    json_t *kernels = result->is_of_file ? json_set_array(root, "kernels") : NULL;
    for (size_t i = 0; kernels && i < result->count; i++)
        set_kernel(json_append_object(kernels), result, &result->kernels[i]);
    if (result->count == 1)
        set_kernel(root, result, result->kernels);
}

bool render_occupancy(FILE *stream, output_format format, const void *subject) {
    /* clang-format off */
    static const char *const columns[] = {
        "kernel", "architecture", "verified", "block", "registers", "shared_bytes", "barriers",
        "blocks_per_unit", "warps_per_unit", "max_warps_per_unit", "occupancy", "waves_per_simd",
        "limiters", "best_block", "min_grid_blocks", "plain_bytes_per_second",
        "latency_hiding_bytes_per_second", NULL};
    /* clang-format on */
    const result_views views = {print_text, set_result, "kernels", .columns = columns};
    return render_views(stream, format, &views, subject,
                        ((const occupancy_result *)subject)->warnings);
}
