/* Finds the configuration of a kernel that uses the least energy or time.
 *
 * Configurations are compiled and run in processes of their own, so one that crashes or hangs
 * harms neither the caller nor the search. Expressions have C's operators and Python's, and
 * the parameters' names; docs/tuning.md lists them.
 * Thread safety: a finished tuning may be shared between threads. */
#ifndef GPUERG_TUNER_H
#define GPUERG_TUNER_H

#include <gpuerg/energy.h>
#include <gpuerg/kernel.h>

ERG_BEGIN_DECLS

/* The structs without a `size` are fixed, since they travel in arrays. What a later version adds
 * to one goes in the struct that holds it. */

/* Source code sees it as a macro. */
typedef struct erg_tune_parameter {
    const char *name;
    const int64_t *values;
    size_t value_count;
} erg_tune_parameter;

typedef enum erg_tune_role {
    ERG_TUNE_ROLE_SCALAR = 0,
    ERG_TUNE_ROLE_BUFFER = 1,  /* starts as `data`, and must end as the reference leaves it */
    ERG_TUNE_ROLE_OUTPUT = 2,  /* likewise, but starts as NaN, so that omitted writes show */
    ERG_TUNE_ROLE_SCRATCH = 3, /* starts as `data`, and may end as anything */
    ERG_TUNE_ROLE_LOCAL = 4,   /* as for erg_kernel_set_local() */
    ERG_TUNE_ROLE_TOTAL = 5,   /* starts as `data`, and must end with the reference's sum */
} erg_tune_role;

typedef struct erg_tune_argument {
    erg_tune_role role;
    bool is_floating;     /* compared within the tolerance; integers must be equal */
    size_t element_bytes; /* 1, 2, 4 or 8 in a buffer */
    size_t bytes;
    const void *data;             /* not used for an output, nor for local memory */
    const char *bytes_expression; /* for local memory, in place of `bytes`; may be NULL */
} erg_tune_argument;

/* A `__constant__` variable, as for erg_kernel_set_constant(). */
typedef struct erg_tune_constant {
    const char *name;
    const void *data;
    size_t bytes;
} erg_tune_constant;

typedef struct erg_tune_problem {
    size_t size;
    const erg_program_source *source;
    const char *kernel; /* NULL for the only one; parameters may be its template arguments */
    const erg_tune_argument *arguments;
    size_t argument_count;
    const erg_tune_parameter *parameters;
    size_t parameter_count;
    const char *const *constraints; /* a configuration makes all of these non-zero */
    size_t constraint_count;
    /* Each is one to three expressions, between commas. Give `problem_size` or `grid`. */
    const char *block;
    const char *problem_size; /* the grid is this over `tile`, rounded up */
    const char *tile;         /* what one block covers; by default, `block` */
    const char *grid;
    /* The first configuration that runs, of those for which this holds, gives the right output and
     * the figures to save against. NULL holds for all. The last parameter varies fastest. */
    const char *reference;
    /* An element may differ by absolute + relative x the reference's. The relative tolerance is by
     * default 1e-2, 1e-4 and 1e-10 for numbers of 2, 4 and 8 bytes. */
    double relative_tolerance;
    double absolute_tolerance;
    /* NULL, or one for each argument. They are checked against the reference's kernel, and tell
     * bfloat16 from binary16. */
    const erg_type *argument_types;
    const erg_tune_constant *constants;
    size_t constant_count;
    /* NULL, or one for each parameter: NULL for whole numbers, or else its `value_count` words,
     * such as "float" or "0.5". Its values are then indices into those. */
    const char *const *const *parameter_words;
    /* `/` does not truncate, and `%`, bitwise operators and chains of comparisons are Python's. */
    bool has_python_expressions;
    /* Takes a reference even if a kernel that does nothing would pass the checks against it. */
    bool allows_no_output;
    uint8_t reserved[6];
} erg_tune_problem;

typedef enum erg_tune_objective {
    ERG_TUNE_OBJECTIVE_ENERGY = 0,
    ERG_TUNE_OBJECTIVE_TIME = 1,
    ERG_TUNE_OBJECTIVE_ENERGY_DELAY = 2,  /* their product */
    ERG_TUNE_OBJECTIVE_ENERGY_WITHIN = 3, /* least energy within a slowdown against the fastest */
} erg_tune_objective;

/* Each stage measures fewer configurations for longer. Unlike other enums, this one is complete. */
typedef enum erg_tune_stage {
    ERG_TUNE_STAGE_TIMED = 0, /* single launches: no power */
    ERG_TUNE_STAGE_GLANCE = 1,
    ERG_TUNE_STAGE_SHORT = 2,
    ERG_TUNE_STAGE_LONG = 3,
    ERG_TUNE_STAGE_FINAL = 4, /* interleaved benchmarks */
} erg_tune_stage;

enum { ERG_TUNE_STAGE_COUNT = 5 };

/* Called about ten times a second. Returning false ends the search with its results so far. */
typedef bool (*erg_tune_progress)(erg_tune_stage stage, size_t done, size_t total, void *user);

typedef struct erg_tune_options {
    size_t size;
    erg_tune_objective objective;
    double slowdown;        /* for ERG_TUNE_OBJECTIVE_ENERGY_WITHIN: 0.1 allows 10% more time */
    double precision;       /* the relative error at which finalists are a tie; 0.01 by default */
    double timeout_seconds; /* after which a configuration counts as hung; 30 by default */
    int finalists;          /* 3 by default; the stages before take 2 and 4 times as many */
    int jobs;               /* compilers at once; by default, one for each spare processor */
    int shard;              /* from 0: takes every `shard_count`th configuration */
    int shard_count;
    const char *resume_path; /* keeps each result as it comes, and goes on from those it holds */
    erg_tune_progress progress;
    void *user;
    /* With any of these limits, a model of the results so far chooses what is tried. */
    double max_seconds; /* of the whole search, finals included */
    size_t max_trials;
    double max_share; /* of the configurations, from 0 to 1 */
} erg_tune_options;

typedef enum erg_tune_outcome {
    ERG_TUNE_OUTCOME_NOT_RUN = 0, /* it is another shard's, or the search ended first */
    ERG_TUNE_OUTCOME_VALID = 1,
    ERG_TUNE_OUTCOME_COMPILE_FAILED = 2,
    ERG_TUNE_OUTCOME_CANNOT_LAUNCH = 3,
    ERG_TUNE_OUTCOME_WRONG_OUTPUT = 4,
    ERG_TUNE_OUTCOME_CRASHED = 5,
    ERG_TUNE_OUTCOME_HUNG = 6,
} erg_tune_outcome;

/* Of one launch. Errors are 95% half-widths; before the final stage they include an allowance for
 * what so short a run cannot show. */
typedef struct erg_tune_figures {
    double seconds;
    double seconds_error;
    double joules;
    double joules_error;
} erg_tune_figures;

typedef struct erg_tune_entry {
    erg_tune_outcome outcome;
    erg_tune_stage stage; /* the last that a valid configuration reached */
    erg_tune_figures figures[ERG_TUNE_STAGE_COUNT]; /* by stage; NaN for one that it did not run */
    bool is_tied;     /* its figures cannot be told from the winner's */
    bool is_on_front; /* no other is both faster and more frugal */
} erg_tune_entry;

typedef struct erg_tune_configuration {
    size_t size;
    const int64_t *values; /* one for each parameter; valid while the tuning lives */
    const char *message;   /* why it failed, or ""; likewise */
    erg_range range;
    erg_tune_entry entry;
} erg_tune_configuration;

typedef struct erg_tune_summary {
    size_t size;
    char search_id[ERG_ID_SIZE]; /* the same for the same problem on the same model of device */
    size_t configuration_count;  /* those that meet the constraints, in all shards */
    size_t resumed_count;
    int64_t winner; /* an index, or -1 */
    int64_t reference;
    erg_tune_objective objective; /* ERG_TUNE_OBJECTIVE_TIME where power could not be measured */
    erg_framework framework;
    erg_method method;  /* of the final figures */
    uint32_t warnings;  /* of the final figures */
    bool is_complete;   /* it was not stopped; reaching a limit completes it */
    bool has_output;    /* a kernel that does nothing would fail the checks */
    double least_watts; /* that pruning took any configuration to draw */
    /* The first includes all that overlapped compiling. */
    double stage_seconds[ERG_TUNE_STAGE_COUNT];
    size_t untried_count; /* of this shard's configurations */
    size_t idle_count;    /* refused as the reference, since they could not be told from no work */
    char zero_constants[ERG_NAME_SIZE]; /* the reference's that hold only zeros */
} erg_tune_summary;

typedef struct erg_tuning erg_tuning;

/* Searches. That no configuration works is a result, not an error. */
ERG_API erg_status erg_tune(erg_device *device, const erg_tune_problem *problem,
                            const erg_tune_options *options, erg_tuning **tuning);
ERG_API void erg_tuning_destroy(erg_tuning *tuning);

ERG_API erg_status erg_tuning_get_summary(const erg_tuning *tuning, erg_tune_summary *summary);
ERG_API erg_status erg_tuning_get_configuration(const erg_tuning *tuning, size_t index,
                                                erg_tune_configuration *configuration);

/* "energy", "final", "wrong_output", ...; NULL for a value that is none. */
ERG_API const char *erg_tune_objective_name(erg_tune_objective objective);
ERG_API const char *erg_tune_stage_name(erg_tune_stage stage);
ERG_API const char *erg_tune_outcome_name(erg_tune_outcome outcome);

ERG_END_DECLS

#endif
