#include "render/occupancy_plot.h"

#include "common/json.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>

enum { WIDTH = MOST_CURVE_POINTS, HEIGHT = 8, TICK_EVERY = 16 };

/* Each key names both a curve and the kernel's own value. */
static const struct {
    const char *key;
    const char *title;
} axes[AXIS_COUNT] = {{"block", "threads per block"},
                      {"registers", "registers per thread"},
                      {"shared_bytes", "bytes of shared memory per block"}};

void occupancy_add_curves(const erg_gpu_spec *spec, const erg_kernel_demand *demand,
                          json_t *entry) {
    json_t *curves = json_set_object(entry, "curves");
    for (occupancy_axis axis = 0; axis < AXIS_COUNT; axis++) {
        occupancy_curve curve = occupancy_along(spec, demand, axis);
        json_t *points = json_set_array(curves, axes[axis].key);
        for (int i = 0; i < curve.count; i++) {
            json_t *point = json_append_object(points);
            json_set_count(point, "value", curve.values[i]);
            json_set_number(point, "occupancy", curve.occupancies[i]);
        }
    }
}

typedef struct {
    occupancy_curve curve;
    int bar_width;
    int marked; /* the first point at or past the kernel's own value, or their count */
} chart;

static void draw_row(FILE *stream, const chart *c, int row) {
    static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    if (row % 2 == 0)
        fprintf(stream, "  %3d%% ┤", 100 * row / HEIGHT);
    else
        fputs("       │", stream);
    for (int column = 0; column < c->curve.count * c->bar_width; column++) {
        int index = column / c->bar_width;
        double occupancy = c->curve.occupancies[index];
        int filled = (int)fmin(fmax(ceil((occupancy * HEIGHT - (row - 1)) * 8), 0), 8);
        terminal_print(stream, index == c->marked ? STYLE_CYAN : STYLE_PLAIN, "%s",
                       eighths[filled]);
    }
    fputc('\n', stream);
}

static void draw_axis(FILE *stream, const chart *c) {
    int columns = c->curve.count * c->bar_width;
    fputs("    0% └", stream);
    for (int column = 0; column < columns; column++)
        fputs(column / c->bar_width == c->marked ? "▲" : "─", stream);
    fputs("\n        ", stream);
    for (int start = 0, end; start < columns; start = end) {
        end = columns - start < TICK_EVERY * 3 / 2 ? columns : start + TICK_EVERY;
        fprintf(stream, "%*d", end - start, c->curve.values[(end - 1) / c->bar_width]);
    }
    fputc('\n', stream);
}

void occupancy_plot(FILE *stream, const erg_gpu_spec *spec, const erg_kernel_demand *demand) {
    const int64_t own[AXIS_COUNT] = {demand->threads_per_block, demand->registers,
                                     demand_shared_bytes(demand)};
    for (occupancy_axis axis = 0; axis < AXIS_COUNT; axis++) {
        chart c = {.curve = occupancy_along(spec, demand, axis)};
        if (c.curve.count == 0)
            continue;
        c.bar_width = WIDTH / c.curve.count;
        while (c.marked < c.curve.count && c.curve.values[c.marked] < own[axis])
            c.marked++;
        terminal_print(stream, STYLE_BOLD, "\n  Occupancy against %s", axes[axis].title);
        fprintf(stream, " (▲ %" PRId64 ")\n", own[axis]);
        for (int row = HEIGHT; row > 0; row--)
            draw_row(stream, &c, row);
        draw_axis(stream, &c);
    }
}
