/* The one form of result: that of a run, a profile, the mean of several, a job or a benchmark. It
 * is some facts, and tables of rows. */
#ifndef STORE_RESULT_H
#define STORE_RESULT_H

#include "store/summary.h"

/* In the order in which they are shown. */
typedef enum {
    TABLE_TOTAL,
    TABLE_NODES,
    TABLE_DEVICES,
    TABLE_UNUSED_DEVICES,
    TABLE_CPU,
    TABLE_CPUS,
    TABLE_RUNS,
    TABLE_STARTUP,
    TABLE_STEP,
    TABLE_REST,
    TABLE_WORK,
    TABLE_IDLE,
    TABLE_REPLAY,
    TABLE_KERNELS,
    TABLE_RANGES,
    TABLE_PHASES,
    TABLE_MODULES,
    TABLE_LAYERS,
    TABLE_OPERATORS,
    TABLE_LINES,
    TABLE_REGIONS,
    TABLE_COUNT
} table_id;

typedef struct {       /* NOLINT(clang-analyzer-optin.performance.Padding): in reading order */
    const char *key;   /* in JSON; NULL if its row's members are the result's own */
    const char *scope; /* in CSV; NULL leaves it out */
    unsigned shape;    /* of its rows */
    unsigned shown_in; /* results that have it even when it is empty */
    bool is_single;    /* it has one row, or none */
    table_id parent;   /* whose row holds it in JSON */
    /* For a table with a row for each value of a tag, which `--by SCOPE` asks for: */
    const char *heading;
    row_tag tag;
    const char *tag_key;
    field_type tag_type;  /* a row with a FIELD_PATH includes those within it */
    const char *untagged; /* the name of the row for work without that tag */
} table_spec;

extern const table_spec table_specs[TABLE_COUNT];

#define FOR_TABLES(id) for (table_id id = 0; (id) < TABLE_COUNT; (id)++)

/* The member that holds a table's tag. */
field_spec table_tag_field(table_id id);

/* What --by names. */
typedef struct {
    table_id table;
    bool is_by_launch;
} row_grouping;

#define DEFAULT_GROUPING ((row_grouping){TABLE_KERNELS, false})

bool grouping_named(const char *name, row_grouping *grouping);
const char *grouping_name(row_grouping grouping);

typedef struct {
    const char *job, *step, *host, *file;
    int64_t rank, rank_count, exit_code, signal;
    double seconds;
    bool cut_off;
    text_list gpus;
} rank_facts;

typedef struct {
    const char *file, *cause;
} unreadable_file;

typedef struct {
    double above_mean, min_joules, mean_joules, max_joules;
    const char *host, *unique_id, *pci; /* of the highest */
} imbalance_facts;

typedef struct {
    const imbalance_facts *gpus, *nodes;
} job_imbalance;

typedef struct {
    bool complete;
    record_list ranks;      /* of rank_facts */
    record_list unreadable; /* of unreadable_file */
    count_list missing_ranks, cut_off_ranks, failed_ranks;
    const job_imbalance *imbalance;
} job_facts;

typedef struct {
    const char *label, *kernel, *framework;
    const energy_row *device;
    count_list grid, block;
    double seconds_error, min_seconds, max_seconds, warmup_seconds, measuring_seconds;
    int64_t launches, batch_launches;
    double flops, flops_per_second, flops_per_joule, bytes, bytes_per_second, bytes_per_joule;
} benchmark_facts;

/* Some waste, and the change that mends it. */
typedef struct {
    const char *code, *message, *change;
    bool changes_results;
    double joules, joules_error, seconds; /* of the evidence; waits have no error */
    int64_t count;
    double dram_bytes_per_second, tensor_use, memory_share; /* by hardware counters, or NaN */
    const char *module, *range, *line, *signature, *kernel; /* where most of it is */
    double saving_joules, min_saving_joules, max_saving_joules, saving_share;
    double work_saving_share; /* of the energy without the start-up; NaN for the start-up */
} finding;

typedef struct {
    unsigned shape;        /* IN_RUN, IN_JOB or IN_BENCHMARK, with IN_PROFILE and IN_MEAN */
    run_metadata metadata; /* those that a result shows */
    const char *unit;      /* of work, where the figures are for one */
    const char *grouping;
    int64_t dropped_records, skipped_records;
    double all_runs_joules;
    record_list findings;
    job_facts job;
    benchmark_facts benchmark;
    row_table tables[TABLE_COUNT];
    warning_list warnings;
} energy_result;

/* Without its metadata, tables and warnings. */
extern const record_type result_type;

/* Its total is unknown, and its other tables are empty. */
energy_result result_create(unsigned shape);
void result_destroy(energy_result *result);

/* The row of a table that has at most one; or NULL. */
static inline energy_row *result_row(const energy_result *result, table_id id) {
    return result->tables[id].count > 0 ? result->tables[id].rows : NULL;
}

static inline energy_row *result_total(const energy_result *result) {
    return result->tables[TABLE_TOTAL].rows;
}

/* The shape of that table's rows in this result. */
unsigned result_row_shape(const energy_result *result, table_id id);

#endif
