#include "render/row_text.h"

#include "analysis/job/ranks.h"
#include "analysis/names.h"
#include "common/arena.h"
#include "render/causes.h"
#include "render/energy.h"
#include "render/table.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_NAME_BYTES = 56, MOST_COLUMNS = 10, HOTTEST_ROWS = 3 };

#define LEVEL_MARK " > "

/* Nested names differ at their ends, so a long path loses its outer levels first. */
const char *spell_row_name(const energy_row *row) {
    const char *rest = row->name;
    const char *mark = *row->tags[TAG_MODULE] || *row->tags[TAG_LAYER] ? "." : LEVEL_MARK;
    while (!*row->tags[TAG_KERNEL] && strlen(rest) > SHOWN_NAME_BYTES && strstr(rest, mark))
        rest = strstr(rest, mark) + strlen(mark);
    const char *cut = intern_own(name_fit(rest, SHOWN_NAME_BYTES));
    return rest == row->name ? cut : intern_own(text_format("…%s%s", mark, cut));
}

typedef enum {
    END,
    NAME,
    WORK_NAME,
    LABEL,
    HOST,
    ID,
    GPU_COUNT,
    RANKS,
    COUNT,
    CALLS,
    TIME,
    ENERGY,
    KERNEL_ENERGY,
    PER_UNIT,
    EXTRAPOLATED_CALLS,
    EXTRAPOLATED_ENERGY,
    MEAN,
    PEAK,
    SHARE,
    STEP_SHARE,
    BACKWARD,
    BANDWIDTH,
    TENSOR_USE,
    OCCUPANCY,
    CAUSES,
    LIMITERS,
    INPUTS,
    SOURCE,
    METHOD,
    FLAGGED_METHOD,
    CPU,
} cell_kind;

typedef struct {
    const char *heading; /* NULL for the table's own */
    cell_kind kind;
} row_column;

static void print_work_name(FILE *cell, const energy_result *result, const energy_row *row) {
    if (!(result->shape & IN_JOB) && result->tables[TABLE_DEVICES].count > 1)
        fprintf(cell, "%s ", row_short_id(row));
    fputs(spell_row_name(row), cell);
    if (*row->tags[TAG_LAUNCH] && row->grid.count > 0)
        fprintf(cell, " grid %s", spell_sizes(row->grid, "×"));
}

static void print_flagged_method(FILE *cell, const energy_row *row) {
    fputs(spell_method(&row->energy), cell);
    for (size_t i = 0; i < row->warnings.count; i++)
        fprintf(cell, "%s%s%s", i ? ", " : " (", row->warnings.items[i].code,
                i + 1 == row->warnings.count ? ")" : "");
}

static double step_share_of(const energy_result *result, const energy_row *row) {
    const energy_row *step = result_row(result, TABLE_STEP);
    return step ? row->step_joules / step->energy.joules : NAN;
}

static void print_cell(FILE *cell, const energy_result *result, const energy_row *row,
                       cell_kind kind) {
    switch (kind) {
    case NAME: fputs(row->name, cell); break;
    case WORK_NAME: print_work_name(cell, result, row); break;
    case LABEL: fputs(row->tags[TAG_REGION], cell); break;
    case HOST: fputs(row->tags[TAG_HOST], cell); break;
    case ID: fputs(row_short_id(row), cell); break;
    case GPU_COUNT: fprintf(cell, "%" PRId64, row->gpu_count); break;
    case RANKS: fputs(spell_ranks(row->ranks), cell); break;
    case COUNT: fprintf(cell, row->count < 0 ? "-" : "%" PRId64, row->count); break;
    case CALLS: fprintf(cell, "%" PRId64, row->calls); break;
    case TIME: fputs(spell_quantity(row->energy.seconds, "s").text, cell); break;
    case ENERGY: fputs(spell_energy(&row->energy).text, cell); break;
    case KERNEL_ENERGY: fputs(spell_quantity(row->kernel_joules, "J").text, cell); break;
    case PER_UNIT: fputs(spell_per_unit(row), cell); break;
    case EXTRAPOLATED_CALLS:
        if (row->extrapolated_calls >= 0)
            fprintf(cell, "≈%" PRId64, row->extrapolated_calls);
        break;
    case EXTRAPOLATED_ENERGY:
        if (!isnan(row->extrapolated_joules))
            fprintf(cell, "≈%s ± %s", spell_quantity(row->extrapolated_joules, "J").text,
                    spell_quantity(row->extrapolated_joules_error, "J").text);
        break;
    case MEAN:
        fprintf(cell, "%s%s",
                row->calls >= 0 && warnings_find(row->warnings, "time_shared") ? "~" : "",
                spell_quantity(row->energy.mean_watts, "W").text);
        break;
    case PEAK: fputs(spell_quantity(row->energy.peak_watts, "W").text, cell); break;
    case SHARE: fputs(spell_percent(row->share, 1).text, cell); break;
    case STEP_SHARE: fputs(spell_percent(step_share_of(result, row), 1).text, cell); break;
    case SOURCE: fputs(intern_own(text_cut_short(row->source, SHOWN_NAME_BYTES)), cell); break;
    case BACKWARD:
        fputs(isnan(row->backward_share) ? "" : spell_percent(row->backward_share, 0).text, cell);
        break;
    case INPUTS: fputs(intern_own(text_cut_short(row->inputs, SHOWN_NAME_BYTES)), cell); break;
    case OCCUPANCY: fputs(spell_percent(row->occupancy, 0).text, cell); break;
    case BANDWIDTH:
        if (!isnan(row->dram_bytes_per_second))
            fputs(spell_quantity(row->dram_bytes_per_second, "B/s").text, cell);
        break;
    case TENSOR_USE:
        fputs(isnan(row->tensor_use) ? "" : spell_percent(row->tensor_use, 0).text, cell);
        break;
    case CAUSES: render_causes_bar(cell, row); break;
    case LIMITERS: fputs(spell_texts(row->limiters, ", "), cell); break;
    case METHOD: fputs(spell_method(&row->energy), cell); break;
    case FLAGGED_METHOD: print_flagged_method(cell, row); break;
    default: fputs(row->cpu ? spell_energy(&row->cpu->energy).text : "unknown", cell);
    }
}

static void add_cell(text_table *table, const energy_result *result, const energy_row *row,
                     cell_kind kind) {
    text_buffer cell;
    text_buffer_open(&cell);
    print_cell(cell.stream, result, row, kind);
    text_table_add(table, "%s", text_buffer_close(&cell));
    free(cell.text);
}

typedef struct {
    size_t shown_rows;
    row_column columns[MOST_COLUMNS + 1];
} table_layout;

/* clang-format off */
#define WORK_COLUMNS {NULL, WORK_NAME}, {"Calls", CALLS}, {"Time", TIME}, {"Energy", ENERGY}, \
                     {"Power", MEAN}, {"Share", SHARE}
#define SITE_COLUMNS WORK_COLUMNS, {"Of step", STEP_SHARE}
#define JOB_COLUMNS {"Ranks", RANKS}, {"Time", TIME}, {"GPU energy", ENERGY}, {"Mean", MEAN}
static const table_layout
    work_layout = {25, {SITE_COLUMNS}},
    range_layout = {25, {{NULL, WORK_NAME}, {"Count", COUNT}, {"Calls", CALLS}, {"Time", TIME},
                         {"Energy", ENERGY}, {"In kernels", KERNEL_ENERGY}, {"Power", MEAN},
                         {"Share", SHARE}}},
    site_layout = {25, {SITE_COLUMNS, {"Backward", BACKWARD}}},
    line_layout = {25, {SITE_COLUMNS, {"Backward", BACKWARD}, {"Source", SOURCE}}},
    operator_layout = {25, {SITE_COLUMNS, {"Inputs", INPUTS}}},
    kernel_layout = {25, {WORK_COLUMNS, {"Occupancy", OCCUPANCY}, {"Limiter", LIMITERS}}},
    sampled_layout = {25, {WORK_COLUMNS, {"All calls", EXTRAPOLATED_CALLS},
                           {"All energy", EXTRAPOLATED_ENERGY}}},
    counted_layout = {25, {WORK_COLUMNS, {"Occupancy", OCCUPANCY}, {"DRAM", BANDWIDTH},
                           {"Tensor", TENSOR_USE}, {"Causes", CAUSES}}},
    region_layout = {40, {{NULL, LABEL}, {"Device", ID}, {"Count", COUNT}, {"Time", TIME},
                          {"Energy", ENERGY}, {"Mean", MEAN}, {"Method", FLAGGED_METHOD},
                          {"Per unit", PER_UNIT}}},
    device_layout = {SIZE_MAX, {{"Device", NAME}, {"Id", ID}, {"Energy", ENERGY}, {"Mean", MEAN},
                                {"Peak", PEAK}, {"Method", METHOD}}},
    node_layout = {32, {{"Node", HOST}, {"GPUs", GPU_COUNT}, JOB_COLUMNS, {"CPU, apart", CPU}}},
    job_device_layout = {32, {{"Node", HOST}, {"GPU", ID}, JOB_COLUMNS, {"Name", NAME}}};
/* clang-format on */

static const table_layout *layout_of(unsigned shape) {
    if (shape & IN_RANGE)
        return &range_layout;
    if (shape & IN_LINE)
        return &line_layout;
    if (shape & IN_PHASES)
        return shape & IN_OPERATOR ? &operator_layout : &site_layout;
    if (shape & IN_WORK)
        return shape & IN_KERNEL ? &kernel_layout : &work_layout;
    if (shape & IN_DEVICE)
        return shape & IN_JOB ? &job_device_layout : &device_layout;
    return shape & IN_NODE ? &node_layout : &region_layout;
}

static text_alignment alignment_of(cell_kind kind) {
    return kind == GPU_COUNT || (kind >= COUNT && kind <= OCCUPANCY) ? ALIGN_RIGHT : ALIGN_LEFT;
}

/* Some columns show only where a row has something for them. */
static bool is_shown(const energy_result *result, const row_table *rows, cell_kind kind) {
    FOR_ROWS (row, rows)
        if (kind == PER_UNIT     ? !isnan(row_work(row))
            : kind == STEP_SHARE ? !isnan(step_share_of(result, row))
                                 : kind != SOURCE || *row->source)
            return true;
    return false;
}

static int by_step_joules(const void *a, const void *b) {
    const energy_row *left = a, *right = b;
    int order = (left->step_joules < right->step_joules) - (left->step_joules > right->step_joules);
    return order ? order : strcmp(left->name, right->name);
}

/* Frees the rows. */
static void print_hottest(FILE *stream, const energy_result *result, const char *heading,
                          row_table rows) {
    const text_column columns[] = {
        {heading, ALIGN_LEFT}, {"Of step", ALIGN_RIGHT}, {"", ALIGN_LEFT}};
    if (rows.count == 0)
        return;
    qsort(rows.rows, rows.count, sizeof *rows.rows, by_step_joules);
    text_table table = text_table_start(columns, COUNT_OF(columns), "  ");
    for (size_t i = 0; i < HOTTEST_ROWS && i < rows.count; i++) {
        add_cell(&table, result, &rows.rows[i], WORK_NAME);
        add_cell(&table, result, &rows.rows[i], STEP_SHARE);
        add_cell(&table, result, &rows.rows[i], SOURCE);
    }
    fputc('\n', stream);
    text_table_finish(&table, stream);
    free(rows.rows);
}

static int by_device_and_module(const void *a, const void *b) {
    const energy_row *left = a, *right = b;
    int order = strcmp(left->tags[TAG_DEVICE], right->tags[TAG_DEVICE]);
    return order ? order : strcmp(left->tags[TAG_MODULE], right->tags[TAG_MODULE]);
}

/* Else the outermost modules would always lead. */
static void leave_out_children(row_table *modules) {
    if (modules->count == 0)
        return;
    qsort(modules->rows, modules->count, sizeof *modules->rows, by_device_and_module);
    /* A module comes before its children, so it is still whole at its turn. */
    FOR_ROWS (row, modules) {
        const char *path = row->tags[TAG_MODULE], *end = strrchr(path, '\n');
        if (!end)
            continue;
        energy_row key = *row;
        key.tags[TAG_MODULE] = intern_own(text_format("%.*s", (int)(end - path), path));
        energy_row *parent =
            bsearch(&key, modules->rows, modules->count, sizeof key, by_device_and_module);
        if (parent)
            parent->step_joules -= row->step_joules;
    }
}

static row_table those_in_step(const energy_result *result, const row_table *rows, row_tag tag) {
    const double rounding = 1e-9;
    row_table kept = {0};
    FOR_ROWS (row, rows)
        if (*(tag == TAG_LINE ? row->file : row->tags[tag]) &&
            step_share_of(result, row) > rounding)
            table_add(&kept, row);
    return kept;
}

void render_hottest(FILE *stream, const energy_result *result) {
    row_table modules = those_in_step(result, &result->tables[TABLE_MODULES], TAG_MODULE);
    leave_out_children(&modules);
    print_hottest(stream, result, "Hottest modules, without children",
                  those_in_step(result, &modules, TAG_MODULE));
    print_hottest(stream, result, "Hottest lines",
                  those_in_step(result, &result->tables[TABLE_LINES], TAG_LINE));
    free(modules.rows);
}

void render_table(FILE *stream, const energy_result *result, table_id id) {
    const row_table *rows = &result->tables[id];
    if (rows->count == 0)
        return;
    const table_layout *layout = layout_of(result_row_shape(result, id));
    if (layout == &kernel_layout && result_total(result)->causes)
        layout = &counted_layout;
    FOR_ROWS (row, rows)
        layout = row->extrapolated_calls > 0 ? &sampled_layout : layout;
    text_column columns[MOST_COLUMNS];
    cell_kind kinds[MOST_COLUMNS];
    size_t width = 0;
    for (const row_column *column = layout->columns; column->kind != END; column++) {
        if (!is_shown(result, rows, column->kind))
            continue;
        kinds[width] = column->kind;
        columns[width++] =
            (text_column){column->heading ? column->heading : table_specs[id].heading,
                          alignment_of(column->kind)};
    }
    if (id == TABLE_UNUSED_DEVICES)
        columns[0].heading = "Unused, apart";
    text_table table = text_table_start(columns, width, "  ");
    bool has_mark = false;
    for (size_t i = 0; i < rows->count && i < layout->shown_rows; i++) {
        const energy_row *row = &rows->rows[i];
        for (size_t j = 0; j < width; j++)
            add_cell(&table, result, row, kinds[j]);
        has_mark |= row->calls >= 0 && warnings_find(row->warnings, "time_shared");
    }
    fputc('\n', stream);
    text_table_finish(&table, stream);
    render_omitted(stream, "  ", rows->count, layout->shown_rows);
    if (layout == &sampled_layout)
        terminal_print(
            stream, STYLE_DIM,
            "  ≈ extrapolated from the traced windows, without the gaps between kernels\n");
    if (has_mark)
        terminal_print(stream, STYLE_DIM, "  ~ could not be told from the work beside it\n");
}
