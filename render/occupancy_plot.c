#include "render/occupancy_plot.h"

#include "common/json.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>

enum { WIDTH = 64, HEIGHT = 8, TICK_EVERY = 16, MOST_PLOTTED_REGISTERS = 256 };

typedef enum { BLOCK, REGISTERS, SHARED_BYTES, AXES } axis;

/* Each key names both a curve and the kernel's own value. */
static const struct {
    const char *key;
    const char *title;
} axes[AXES] = {{"block", "threads per block"},
                {"registers", "registers per thread"},
                {"shared_bytes", "bytes of shared memory per block"}};

static erg_kernel_demand moved_to(erg_kernel_demand demand, axis along, int value) {
    if (along == BLOCK) {
        demand.threads_per_block = value;
    } else if (along == REGISTERS) {
        demand.registers = value;
    } else {
        demand.shared_bytes = value;
        demand.shared_bytes_per_thread = 0;
    }
    return demand;
}

void occupancy_add_curves(const erg_gpu_spec *spec, const erg_kernel_demand *demand,
                          json_t *entry) {
    int shared =
        spec->shared_bytes_per_block ? spec->shared_bytes_per_block : spec->shared_bytes_per_unit;
    int registers = spec->registers_per_thread;
    if (registers == 0 || registers > MOST_PLOTTED_REGISTERS)
        registers = MOST_PLOTTED_REGISTERS;
    const int ends[AXES] = {spec->max_threads_per_block, registers, shared};
    const int grains[AXES] = {demand->warp_size ? demand->warp_size : spec->warp_size, 1, 256};
    json_t *curves = json_set_object(entry, "curves");
    for (axis along = 0; along < AXES; along++) {
        json_t *points = json_set_array(curves, axes[along].key);
        int64_t grain = grains[along], step = ((ends[along] - 1) / (WIDTH * grain) + 1) * grain;
        for (int64_t value = step; value < ends[along] + step; value += step) {
            int shown = value < ends[along] ? (int)value : ends[along];
            erg_kernel_demand moved = moved_to(*demand, along, shown);
            erg_occupancy found = ERG_INIT(erg_occupancy);
            bool known = erg_occupancy_compute(spec, &moved, &found) == ERG_OK;
            json_t *point = json_append_object(points);
            json_set_count(point, "value", shown);
            json_set_number(point, "occupancy", known ? found.occupancy : NAN);
        }
    }
}

typedef struct {
    const json_t *points;
    int count;
    int bar_width;
    int marked; /* the first point at or past the kernel's own value, or `count` */
} chart;

static int64_t value_at(const chart *c, int index) {
    return json_get_count(json_array_get(c->points, (size_t)index), "value");
}

static void draw_row(FILE *stream, const chart *c, int row) {
    static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    if (row % 2 == 0)
        fprintf(stream, "  %3d%% ┤", 100 * row / HEIGHT);
    else
        fputs("       │", stream);
    for (int column = 0; column < c->count * c->bar_width; column++) {
        int index = column / c->bar_width;
        double occupancy = json_get_number(json_array_get(c->points, (size_t)index), "occupancy");
        int filled = (int)fmin(fmax(ceil((occupancy * HEIGHT - (row - 1)) * 8), 0), 8);
        terminal_print(stream, index == c->marked ? STYLE_CYAN : STYLE_PLAIN, "%s",
                       eighths[filled]);
    }
    fputc('\n', stream);
}

static void draw_axis(FILE *stream, const chart *c) {
    int columns = c->count * c->bar_width;
    fputs("    0% └", stream);
    for (int column = 0; column < columns; column++)
        fputs(column / c->bar_width == c->marked ? "▲" : "─", stream);
    fputs("\n        ", stream);
    for (int start = 0, end; start < columns; start = end) {
        end = columns - start < TICK_EVERY * 3 / 2 ? columns : start + TICK_EVERY;
        fprintf(stream, "%*" PRId64, end - start, value_at(c, (end - 1) / c->bar_width));
    }
    fputc('\n', stream);
}

void occupancy_plot(FILE *stream, const json_t *entry) {
    for (axis along = 0; along < AXES; along++) {
        chart c = {.points = json_object_get(json_object_get(entry, "curves"), axes[along].key)};
        c.count = (int)json_array_size(c.points);
        if (c.count == 0)
            continue;
        c.bar_width = WIDTH / c.count;
        int64_t own = json_get_count(entry, axes[along].key);
        while (c.marked < c.count && value_at(&c, c.marked) < own)
            c.marked++;
        terminal_print(stream, STYLE_BOLD, "\n  Occupancy against %s", axes[along].title);
        fprintf(stream, " (▲ %" PRId64 ")\n", own);
        for (int row = HEIGHT; row > 0; row--)
            draw_row(stream, &c, row);
        draw_axis(stream, &c);
    }
}
