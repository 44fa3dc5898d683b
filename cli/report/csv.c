/* Runs, profiles and jobs have the same columns, so their files can be read alike. */
#include "report/result.h"

#include "common/text.h"
#include "render/csv.h"
#include "render/energy.h"

/* clang-format off */
static const char *const columns[] = {
    "scope", "name", "label", "unique_id", "pci", "host", CSV_ENERGY_COLUMNS, "count",
    "co2_grams", "co2_grams_per_kwh", "co2_source", "pue", "cost", "exit_code",
    "joules_deviation", "joules_mean_error",
    "calls", "share", "grid", "block", "registers", "shared_bytes", "occupancy", "limiters",
    "bytes", "replay_watts", "closure", "symbol", "warnings", NULL};
/* clang-format on */

void cli_print_run_csv(FILE *stream, const json_t *result) {
    const struct {
        const char *name;
        const json_t *rows;
    } scopes[] = {{"total", result},
                  {"node", json_object_get(result, "nodes")},
                  {"gpu", json_object_get(result, "devices")},
                  {"cpu", json_object_get(json_object_get(result, "cpu"), "devices")},
                  {"run", json_object_get(result, "runs")},
                  {"idle", json_object_get(result, "idle")},
                  {"replay", json_object_get(result, "replay")},
                  {"kernel", json_object_get(result, "kernels")},
                  {"range", json_object_get(result, "ranges")},
                  {"region", json_object_get(result, "regions")}};
    csv_header(stream, columns);
    for (size_t i = 0; i < COUNT_OF(scopes); i++)
        csv_scope(stream, columns, scopes[i].name, scopes[i].rows);
}
