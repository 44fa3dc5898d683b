/* What libgpuerg exports only for gpuerg's own command and Python package, so that they share its
 * one copy of the devices and samplers with a user's code. This header is not installed, and its
 * functions' symbol version is that of one release, so they may change at any time. */
#ifndef GPUERG_PRIVATE_H
#define GPUERG_PRIVATE_H

#include <gpuerg/gpuerg.h>

#include <math.h>

typedef enum erg_use {
    ERG_USE_COUNTS = 0, /* they use it, or it is visible and they have been seen on no GPU */
    ERG_USE_UNUSED = 1,
    ERG_USE_HIDDEN = 2, /* unused, and hidden from this process */
    /* A process that cannot be identified, as in a container, has started on a hidden GPU and none
     * on a visible one. Either it is theirs, or the visible GPUs count. */
    ERG_USE_UNCLEAR = 3,
} erg_use;

/* A back end has lost a device, which no list holds, if its status is ERG_ERROR_TIMEOUT, or any
 * failure although it found others. */
typedef struct erg_backend_report {
    size_t size;
    char name[ERG_ID_SIZE]; /* "nvml", "cuda", ... */
    bool is_sensor;         /* otherwise it computes */
    erg_status status;      /* ERG_OK if it loaded, or was not needed */
    int device_count;
    char detail[ERG_MESSAGE_SIZE]; /* what it found, or why it failed */
    char remedy[ERG_MESSAGE_SIZE]; /* what to install; "" when nothing is missing */
    uint8_t reserved[4];
} erg_backend_report;

ERG_API size_t erg_backend_count(erg_device_scope scope);
ERG_API erg_status erg_backend_get_report(erg_device_scope scope, size_t index,
                                          erg_backend_report *report);

/* Of erg_backends_describe(), the lines about the environment, not indented; empty when it hides
 * nothing. */
ERG_API size_t erg_hidden_devices_describe(char *text, size_t capacity);

/* Why GPUs that the environment may hide count as visible; empty when there is no such GPU. */
ERG_API size_t erg_visibility_warning_describe(char *text, size_t capacity);

/* Whether the kernel shows this very process at work on an AMD or Intel GPU. */
ERG_API bool erg_device_has_own_work(erg_device *device);

/* When the monitor started and stopped, on the clock of erg_now(); *stop is NaN until then. */
ERG_API erg_status erg_monitor_get_times(erg_monitor *monitor, double *start, double *stop);

/* Reads every tick of the counters from now on, as regions do. For spans that come from another
 * process. It costs up to 5% of a core per NVIDIA GPU instead of 1%. */
ERG_API erg_status erg_monitor_set_every_tick(erg_monitor *monitor, bool enabled);

/* Whether the device's energy is that of this process's descendants, by what has been seen so far.
 * Without `finds_used_gpus`, and for a processor, it always counts. */
ERG_API erg_status erg_monitor_get_use(erg_monitor *monitor, size_t index, erg_use *use);

/* For a caller that has seen them run work on it. */
ERG_API erg_status erg_monitor_mark_used(erg_monitor *monitor, size_t index);

/* As erg_monitor_energy() and erg_analysis_span_energy(), but only the measured program's part of
 * a board that others share. */
ERG_API erg_status erg_monitor_own_energy(erg_monitor *monitor, size_t index, erg_energy *energy);
ERG_API erg_status erg_analysis_own_energy(erg_analysis *analysis, size_t id, erg_energy *energy);

/* Time in which the program stood still for a replay; add it as early as a span. Labelled spans
 * leave out its time and energy. Spans that watch keep both, and no peak counts it. */
ERG_API erg_status erg_analysis_add_replay(erg_analysis *analysis, double start, double end);

enum { ERG_MOST_PROCESSES = 64 };

/* Another program's process, which was seen on a device. */
typedef struct erg_neighbour {
    int pid;
    int program;     /* the id of the `gpuerg` command that it runs under, or else its own */
    bool is_present; /* at the latest look */
    char name[16];   /* of its executable, never its arguments; empty if it is hidden */
} erg_neighbour;

typedef struct erg_neighbour_list {
    size_t count;
    erg_neighbour items[ERG_MOST_PROCESSES];
} erg_neighbour_list;

ERG_API erg_status erg_monitor_list_neighbours(erg_monitor *monitor, size_t index,
                                               erg_neighbour_list *neighbours);

/* Adds an ERG_READING_QUEUED. */
ERG_API erg_status erg_monitor_add_queued(erg_monitor *monitor, size_t index, int program,
                                          double start, double end);

/* From now on, follows each process on the devices, and no measured program. */
ERG_API erg_status erg_monitor_follow_processes(erg_monitor *monitor);

typedef struct erg_process_share {
    int pid;
    double share; /* of the board's energy, idle power included */
    double watts;
} erg_process_share;

/* The processes from `start` to `end`, which lie within the last few seconds, by falling power. The
 * shares add up to 1 at most. Those of the latest 2 s may still change. */
ERG_API erg_status erg_monitor_split(erg_monitor *monitor, size_t index, double start, double end,
                                     erg_process_share shares[ERG_MOST_PROCESSES], size_t *count);

/* Three or four significant digits and an SI prefix, in any locale: "17.3 µs"; NaN is "unknown". */
ERG_API size_t erg_quantity_describe(double value, const char *unit, char *text, size_t capacity);

/* Of the byte-order mark that some editors put first; 0 without one. */
static inline size_t erg_mark_bytes(const char *text, size_t bytes) {
    return bytes >= 3 && text[0] == '\xef' && text[1] == '\xbb' && text[2] == '\xbf' ? 3 : 0;
}

/* By the file name's extension; ERG_LANGUAGE_UNKNOWN for one that names no language. */
ERG_API erg_language erg_language_of_path(const char *path);

/* "i8", "bf16", ...; NULL for a value that is none, and for ERG_TYPE_UNKNOWN. */
ERG_API const char *erg_type_name(erg_type type);

/* For work that is interrupted at the limit: the seconds until the next look is due, or 0 once the
 * budget is used up. On a caller's monitor, it reads every tick only when that is near. */
ERG_API erg_status erg_budget_poll(erg_budget *budget, double *seconds);

/* The names, between commas, of the variables that were never set and hold only zeros, with which
 * a kernel draws less than it does at work. "" for none. */
ERG_API erg_status erg_kernel_zero_constants(erg_kernel *kernel, char names[ERG_NAME_SIZE]);

/* Whether `name` is that kernel's symbol, or its C++ name with or without outer namespaces and
 * template arguments. */
ERG_API bool erg_listing_kernel_has_name(const erg_listing *listing, size_t index,
                                         const char *name);

/* The known architectures, from index 0; NULL after the last. */
ERG_API const char *erg_gpu_spec_name(size_t index);

/* A pure function, for entries gathered from shards: picks the winner, or -1, among those that
 * reached the latest stage, and marks the ties and the front. */
ERG_API erg_status erg_tune_rank(erg_tune_objective objective, double slowdown,
                                 erg_tune_entry *entries, size_t count, int64_t *winner);

/* The mean of repeated measurements. Its errors hold their own, and their scatter. */
ERG_API erg_tune_figures erg_tune_pool(const erg_tune_figures *visits, size_t count);

/* The configurations of a problem, none of them run, and the first that may be its reference. It
 * needs no source. */
ERG_API erg_status erg_tune_list(const erg_tune_problem *problem, erg_tuning **tuning);

/* Candidates that the caller runs, for the same search as erg_tune()'s. */
typedef struct erg_tune_candidates {
    erg_tune_entry *entries; /* filled in, and ranked */
    size_t count;
    const uint16_t *levels; /* for each candidate and parameter, the place of its value */
    size_t parameter_count;
    size_t reference; /* those before it have failed */
    /* `watts` is what it drew at the stage before. Figures left as NaN mean that it has failed. */
    erg_status (*measure)(size_t index, erg_tune_stage stage, double watts,
                          erg_tune_figures *figures, void *user);
    void *user;
} erg_tune_candidates;

/* Takes the objective, slowdown, precision, finalists, max_seconds and max_trials of `options`. */
ERG_API erg_status erg_tune_race(const erg_tune_candidates *candidates,
                                 const erg_tune_options *options, int64_t *winner);

typedef struct erg_tune_reading {
    erg_tune_figures figures;
    erg_energy energy; /* for its method and warnings; all zero after a brief loop */
} erg_tune_reading;

/* Loops the work for as long as a stage after the first does. `queue` may be NULL. */
ERG_API erg_status erg_tune_read(erg_device *device, erg_queue *queue, const erg_work *work,
                                 erg_tune_stage stage, double launch_seconds, double watts,
                                 erg_tune_reading *reading);

/* Evaluates a Python expression without parameters, such as "[2**i for i in range(5)]", and visits
 * its value, or each of a list's, as text. Nothing is run as code. */
typedef void (*erg_tune_visitor)(const char *value, bool is_number, void *user);
ERG_API erg_status erg_tune_evaluate(const char *expression, erg_tune_visitor visit, void *user);

/* When a profile traces, on the clock of erg_now(): from `start` to `end`, which may be infinite.
 * With a `period` longer than `window`, only for one window in each period, and periods grow. */
typedef struct erg_schedule {
    double start, end, window, period;
} erg_schedule;

typedef struct erg_schedule_window {
    double start, end, period_start;
} erg_schedule_window;

/* From index 0. After the last, every time is infinite. */
ERG_API erg_schedule_window erg_schedule_window_at(const erg_schedule *schedule, size_t index);

/* The account's key stands for work that was not traced, so readings at its edges fit no power. */
ERG_API erg_status erg_attribution_mark_mixed(erg_attribution *attribution, size_t account);

/* The path of `name` in the user's cache folder; `path` has PATH_MAX bytes. */
ERG_API erg_status erg_cache_path(const char *name, char *path);

/* Creates missing folders. A reader sees the old file or the new one, never a part. */
ERG_API erg_status erg_cache_replace(const char *path, const void *data, size_t bytes);

/* A key's loop in an earlier run: its power above idle, and one launch's time. Before any work. */
ERG_API erg_status erg_attribution_remember(erg_attribution *attribution, size_t key,
                                            double dynamic_watts, double launch_seconds);

/* Where the device's calibration is, or would be, stored. PATH_MAX bytes always suffice. */
ERG_API erg_status erg_calibration_path(erg_device *device, char *path, size_t capacity);

/* What the power above idle is spent on. */
typedef enum erg_cause {
    ERG_CAUSE_TENSOR = 0,
    ERG_CAUSE_ARITHMETIC = 1,
    ERG_CAUSE_ON_CHIP_MEMORY = 2,
    ERG_CAUSE_DRAM = 3,
    ERG_CAUSES = 4,
} erg_cause;

/* Of one kind of board. */
typedef struct erg_count_costs {
    double joules[ERG_COUNTERS]; /* for each count */
    double deviation;            /* of a kernel's power above idle, as a part of it */
} erg_count_costs;

/* `board` and `architecture` are an identity's. False for a board that has none. */
ERG_API bool erg_costs_built_in(const char *board, const char *architecture,
                                erg_count_costs *costs);
ERG_API bool erg_costs_are_sound(const erg_count_costs *costs);

typedef struct erg_counted_load {
    double rates[ERG_COUNTERS];
    double watts; /* above idle */
} erg_counted_load;

ERG_API erg_status erg_costs_fit(const erg_counted_load *loads, size_t count,
                                 erg_count_costs *costs);

/* In the user's cache. */
ERG_API erg_status erg_costs_load(const char *board, erg_count_costs *costs);
ERG_API erg_status erg_costs_store(const char *board, const erg_count_costs *costs);

/* A launch's length as one bit of a set, in half octaves from 10 µs. */
static inline uint32_t erg_length_bit(double seconds) {
    return UINT32_C(1) << (int)fmin(2 * log2(fmax(seconds / 10e-6, 1)), 31);
}

/* Counts stand for a kernel's launches of like length. At twice or half, it has other work. */
static inline uint32_t erg_lengths_like(uint32_t lengths) {
    return lengths | lengths << 1 | lengths >> 1;
}

typedef struct erg_keyed_work {
    size_t key;
    double start;
    double end;
} erg_keyed_work;

/* Of one GPU, both in order of their start. */
typedef struct erg_counted_run {
    const erg_channel_counts *samples;
    size_t sample_count;
    const erg_keyed_work *work;
    size_t work_count;
    size_t key_count;
    erg_count_costs costs; /* zeros if they are not known */
} erg_counted_run;

/* Of one key, while it runs. */
typedef struct erg_activity {
    double seconds;             /* that were sampled */
    double rates[ERG_COUNTERS]; /* per second */
    double watts[ERG_CAUSES];
    double deviation; /* of their sum; 0 without costs */
} erg_activity;

static inline double erg_activity_watts(const erg_activity *activity) {
    double watts = 0;
    for (int cause = 0; cause < ERG_CAUSES; cause++)
        watts += activity->watts[cause];
    return watts;
}

/* Boards idle at about a sixth of their limit. */
static inline double erg_typical_idle_watts(const erg_sensor_model *model) {
    return model->power_limit_watts / 6;
}

/* A pure function. `keys` starts as zeros, and a key that no sample saw keeps them. */
ERG_API erg_status erg_counts_divide(const erg_counted_run *run, erg_activity *keys);

/* Makes that power the key's prior, before any work is added. It is a guess without seconds. */
ERG_API erg_status erg_attribution_expect(erg_attribution *attribution, size_t key,
                                          const erg_activity *activity);

typedef struct {
    double blocks;
    unsigned tile_side; /* the shorter one, of a product on tensor cores; else 0 */
} erg_launch_size;

/* Of each of the key's launches, on a GPU such as "sm_90". Before any work. */
ERG_API erg_status erg_attribution_set_size(erg_attribution *attribution, size_t key,
                                            erg_launch_size size, const char *architecture);

/* Student's t, within 0.1%: the standard errors in half a 95% interval, as for the mean of repeated
 * measurements. The degrees of freedom need not be whole, and count as 1 if fewer or NaN. */
ERG_API double erg_student_t95(double freedom);

#endif
