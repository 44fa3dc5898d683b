/* The result of a search, or of one of its shards, and its saved form. docs/tuning.md says what the
 * members mean. All that it points to lives in the arena. */
#ifndef STORE_TUNING_H
#define STORE_TUNING_H

#include "store/row.h"

#include <gpuerg/tuner.h>

/* Of the keys that merging reads. */
enum { TUNING_VERSION = 1 };

enum { TUNING_OUTCOME_COUNT = ERG_TUNE_OUTCOME_HUNG + 1 };

/* A result's shapes. */
enum {
    OF_KERNEL = 1 << 1,
    OF_PROGRAM = 1 << 2,
    OF_SHARDS = 1 << 3, /* beside one of those */
    AS_SHARD = 1 << 4,  /* what a merged result keeps of each part */
};

typedef struct {
    const char *name;
    enum { SETTING_INTEGER, SETTING_REAL, SETTING_WORD } kind;
    union {
        int64_t integer;
        double real;
        const char *word;
    };
} tuning_setting;

typedef struct {
    int64_t index, shard;
    const tuning_setting *settings;
    size_t setting_count;
    count_list grid, block;
    erg_tune_outcome outcome;
    erg_tune_stage stage;
    erg_method method;
    bool is_tied, is_on_front;
    const char *message;
    erg_tune_figures figures;       /* of that stage, widened if shards were merged */
    const erg_tune_figures *stages; /* of each as it was measured; or NULL */
    int64_t runs;
    double work_count;
} tuning_configuration;

/* As parts of the former figures. */
typedef struct {
    double energy, energy_error, time, time_error;
} measured_saving;

typedef struct {
    unsigned shape;
    int64_t tune_version;
    const char *search_id, *file, *kernel, *framework, *unit, *measured, *work, *objective;
    double max_slowdown;
    int64_t shard, shard_count, configuration_count, resumed_count, untried_count, reference_index;
    bool complete;
    double least_watts, sensor_calibration_error, wall_seconds;
    const double *stage_seconds; /* or NULL */
    const energy_row *device;    /* or NULL */
    record_list shards;          /* of tuning_result */
    tuning_configuration *configurations;
    size_t count;
    const tuning_configuration *winner, *reference; /* or NULL */
    const measured_saving *saving;                  /* or NULL */
    warning_list warnings;
} tuning_result;

/* Members with TAKE_SAME are those that the shards of one search share. */
extern const record_type tuning_type;
extern const record_type tuning_configuration_type, figures_type, saving_type;

/* The first value that has no name, for a name that is not known. */
erg_tune_objective tuning_objective(const tuning_result *result);

/* Returns NULL, or the cause of a failure, which the caller frees. It has yet to be ranked. */
char *tuning_read(const char *path, tuning_result *result);

#endif
