#include "recording/kernels.h"

#include "common/limits.h"
#include "common/text.h"
#include "recording/rows.h"

#include <string.h>

enum { BRIEF_COLUMNS = 5 };

const char *const cli_work_kinds[CLI_WORK_KINDS] = {"kernel", "copy", "memset"};

/* A kind that a later version adds has no grid, as a copy has none. */
static cli_work_kind kind_named(const char *name) {
    for (int kind = 0; kind < CLI_WORK_KINDS; kind++)
        if (strcmp(name, cli_work_kinds[kind]) == 0)
            return (cli_work_kind)kind;
    return CLI_WORK_COPY;
}

static cli_kernel read_kernel(sqlite3_stmt *row, size_t device) {
    int column = 2;
    cli_kernel kernel = {.device = (int64_t)device};
    kernel.kind = kind_named(cli_column_text(row, column++));
    kernel.label = sqlite3_column_int64(row, column++);
    kernel.replay_key = sqlite3_column_int64(row, column++);
    int64_t *sizes[] = {&kernel.grid[0],
                        &kernel.grid[1],
                        &kernel.grid[2],
                        &kernel.block[0],
                        &kernel.block[1],
                        &kernel.block[2],
                        &kernel.registers,
                        &kernel.static_shared_bytes,
                        &kernel.dynamic_shared_bytes};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        *sizes[i] = (uint32_t)sqlite3_column_int64(row, column++);
    return kernel;
}

cli_kernel *cli_read_kernels(cli_reader *reader, size_t device_count, size_t *count) {
    sqlite3_stmt *rows = cli_reader_query(
        reader, "SELECT id, device, kind, label, replay_key, grid_x, grid_y, grid_z, block_x, "
                "block_y, block_z, registers, static_shared_bytes, dynamic_shared_bytes "
                "FROM kernels ORDER BY id");
    cli_kernel *kernels = xalloc(sizeof *kernels);
    size_t device;
    *count = 0;
    while (cli_reader_next(reader, rows) &&
           cli_reader_has_room(reader, *count, LIMIT_KERNELS, "kernels") &&
           cli_column_index(reader, rows, 1, device_count, "device", &device)) {
        if (cli_column_number(rows, 0) != (double)*count)
            cli_reader_fail(reader, "it is damaged: a kernel is missing");
        kernels = xgrow(kernels, *count, sizeof *kernels);
        kernels[(*count)++] = read_kernel(rows, device);
    }
    sqlite3_finalize(rows);
    return kernels;
}

char *cli_read_label(cli_reader *reader, sqlite3_stmt **query, int64_t label) {
    if (!*query)
        *query = cli_reader_query(reader, "SELECT name FROM labels WHERE rowid = ?");
    sqlite3_bind_int64(*query, 1, label);
    char *name =
        text_format("%s", cli_reader_next(reader, *query) ? cli_column_text(*query, 0) : "");
    sqlite3_reset(*query);
    return name;
}

sqlite3_stmt *cli_query_launches(cli_reader *reader, bool is_detailed) {
    return cli_reader_query(
        reader, is_detailed ? "SELECT start_seconds, end_seconds, kernel, range, bytes, "
                              "stream, pid, in_graph FROM launches ORDER BY 1"
                            : "SELECT start_seconds, end_seconds, kernel, range, bytes "
                              "FROM launches ORDER BY 1");
}

bool cli_next_launch(cli_reader *reader, sqlite3_stmt *rows, size_t kernel_count,
                     cli_launch *launch) {
    size_t kernel;
    if (!cli_reader_next(reader, rows) ||
        !cli_column_index(reader, rows, 2, kernel_count, "kernel", &kernel))
        return false;
    *launch = (cli_launch){.start = cli_column_number(rows, 0),
                           .end = cli_column_number(rows, 1),
                           .kernel = (int64_t)kernel,
                           .range = sqlite3_column_int64(rows, 3),
                           .bytes = sqlite3_column_int64(rows, 4)};
    if (sqlite3_column_count(rows) > BRIEF_COLUMNS) {
        launch->stream = sqlite3_column_int64(rows, 5);
        launch->pid = sqlite3_column_int64(rows, 6);
        launch->in_graph = sqlite3_column_int64(rows, 7);
    }
    return cli_reader_check_times(reader, launch->start, launch->end);
}
