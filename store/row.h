/* A row is an estimate of energy, with tags that say whose it is. Every table of every result is
 * made of these. docs/formats.md says what the members mean. */
#ifndef STORE_ROW_H
#define STORE_ROW_H

#include "store/field.h"

#include <gpuerg/device.h>

#include <math.h>

typedef enum {
    TAG_HOST,
    TAG_DEVICE, /* its unique id */
    TAG_REGION,
    TAG_RANGE, /* its path */
    TAG_PHASE,
    TAG_MODULE,   /* its path, with repeated layers folded */
    TAG_LAYER,    /* the same, with each apart */
    TAG_OPERATOR, /* with its inputs */
    TAG_LINE,
    TAG_KERNEL, /* its symbol */
    TAG_LAUNCH, /* its configuration, from row_tag_launch() */
    TAG_COUNT
} row_tag;

#define TAG_BIT(tag) (1U << (tag))
#define ALL_TAGS (TAG_BIT(TAG_COUNT) - 1)

/* Between the first and the last, in the order of erg_cause. */
typedef enum {
    CAUSE_IDLE,
    CAUSE_TENSOR,
    CAUSE_ARITHMETIC,
    CAUSE_ON_CHIP_MEMORY,
    CAUSE_DRAM,
    CAUSE_UNKNOWN, /* above idle power, where no counters saw any work */
    CAUSE_COUNT
} energy_cause;

typedef struct {
    double joules[CAUSE_COUNT];
    erg_method method;
} energy_causes;

typedef struct energy_row {
    const char *tags[TAG_COUNT];
    const char *name;
    erg_energy energy;
    warning_list warnings;
    double share;
    /* Over several runs: */
    double joules_deviation, joules_own_deviation, joules_mean_error;
    const char *started;
    /* Of devices, and their totals: */
    const char *pci, *sensor, *driver_version;
    double sensor_calibration_error;
    double co2_grams, co2_grams_per_kwh, pue, price_per_kwh, cost;
    const char *co2_source;
    /* In a job: */
    int64_t node, gpu_count;
    count_list ranks;
    const struct energy_row *cpu;
    /* Of regions, and of traced work: */
    int64_t count, calls;
    double launch_seconds, replayed_share, replay_watts, closure, unresolved_share;
    double step_joules, work_count;
    const char *work_unit;
    double traced_share, extrapolated_joules, extrapolated_joules_error;
    int64_t extrapolated_calls;
    double remembered_share;
    /* Of ranges and the step, whose energy includes the gaps between their kernels: */
    double kernel_joules, kernel_seconds;
    int64_t repeats;
    const char *found_in;
    /* Of modules, operators and lines: */
    double forward_share, backward_share;
    const char *inputs, *file, *function, *source;
    int64_t line;
    /* With hardware counters: */
    const energy_causes *causes;
    double dram_bytes_per_second, tensor_use, sampling_joules, sampling_joules_error;
    /* Of kernels: */
    const char *full_name, *kind, *replay_failure;
    int64_t variants, registers, shared_bytes, bytes;
    count_list grid, block;
    double occupancy;
    text_list limiters;
} energy_row;

/* Starts as {0}; free(table.rows) ends it. */
typedef struct {
    energy_row *rows;
    size_t count;
} row_table;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `row` */
#define FOR_ROWS(row, table)                                                                       \
    for (energy_row *row = (table)->rows; (row) && (row) < (table)->rows + (table)->count; (row)++)
/* NOLINTEND(bugprone-macro-parentheses) */

extern const record_type row_type;

erg_energy unknown_energy(double seconds);

/* Whether it is one program's part of a board that others shared. */
static inline bool energy_is_shared(const erg_energy *energy) {
    return energy->board_joules > energy->joules;
}

/* The relative error of that kind of sensor itself; NaN unless a study has measured it. */
double sensor_calibration_error(const char *sensor);

/* All else is unknown. The energy's warnings get their messages. */
energy_row row_of(erg_energy energy);

/* Sets its unique id and PCI address. */
void row_place_on(energy_row *row, const erg_device_identity *device);
/* Those, and what else a device's own row has. */
void row_describe_device(energy_row *row, const erg_device_identity *device);
/* Of its units; NaN unless it did a known amount of work. */
static inline double row_work(const energy_row *row) {
    return *row->work_unit && row->work_count > 0 ? row->work_count : NAN;
}

/* Its PCI address, or else its unique id. */
const char *row_short_id(const energy_row *row);
const char *device_short_id(const erg_device_identity *device);
void row_tag_launch(energy_row *row);

/* The row in its place, until the next is added. */
energy_row *table_add(row_table *table, const energy_row *row);

#endif
