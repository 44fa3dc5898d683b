/* The estimator without a device: a sensor's readings and spans in, joules out. Given what a
 * monitor read, it gives the monitor's answer.
 * Thread safety: one thread uses an analysis at a time. */
#ifndef GPUERG_ANALYSIS_H
#define GPUERG_ANALYSIS_H

#include <gpuerg/energy.h>

ERG_BEGIN_DECLS

/* How a sensor behaves. The periods are starting values, kept until the readings reject them. */
typedef struct erg_sensor_model {
    size_t size;
    bool has_counter;
    bool has_power;                /* it gives a power reading when asked */
    bool has_history;              /* the driver keeps time-stamped power samples */
    double counter_period_seconds; /* between the counter's steps; 0 if it is always current */
    double counter_lag_seconds;    /* time constant of its response */
    double counter_wrap_joules;    /* 0 if it does not wrap */
    double power_period_seconds;   /* between new samples, or new power readings */
    double power_lag_seconds;      /* time constant of their response */
    /* The time that they average over instead; 0 if they do not. If it is shorter than their
     * period, the rest is not seen, and the error spans what the board could have drawn. */
    double power_window_seconds;
    /* The dead time before the samples respond. Above 0 only where their response and their steady
     * clock have been measured, so that short work can be fitted to them. Only such a board's
     * counter is taken to keep its period exactly. */
    double power_delay_seconds;
    double power_limit_watts; /* NaN if unknown */
    uint32_t warnings;        /* that apply to every result, such as a shared sensor */
    uint8_t reserved[4];
    /* No true reading is higher. 0 if unknown: then it is five times the limit, or 5 kW. */
    double power_ceiling_watts;
} erg_sensor_model;

typedef enum erg_reading_kind {
    ERG_READING_COUNTER = 1,     /* value: the counter in joules, read between start and end */
    ERG_READING_POWER = 2,       /* value: watts at `start` */
    ERG_READING_FAILED = 3,      /* the sensor did not answer */
    ERG_READING_WARNING = 4,     /* value: the set of erg_warning that held at `start` */
    ERG_READING_UTILIZATION = 5, /* value: 0 to 1, over the time before `start` */
    /* value: the seconds for which the machine was suspended, with its clock standing still, at
     * some time since the readings before */
    ERG_READING_SUSPEND = 6,
    /* value: 1. The throttling in the warnings just before may be more than the power limit's. */
    ERG_READING_SLOWDOWN = 7,
    /* On a board that programs share. A program is 0 for the measured one, or else a process id.
     * value: one that holds a context. Those with one `start` are all. A sole -1 says that
     * there is none, and -2 that they cannot be told apart. */
    ERG_READING_CONTEXT = 8,
    /* value: the program that had the device at `start`; -1 for one that is unknown */
    ERG_READING_HOLDER = 9,
    /* value: 0 to 1, the use that the driver credits to that holder, since its previous poll */
    ERG_READING_HOLDER_USE = 10,
    ERG_READING_QUEUED = 11, /* value: a program that had work queued from `start` to `end` */
    /* value: 0 to 1, the memory's use that the driver credits with the holder's use just before */
    ERG_READING_HOLDER_MEMORY = 12,
    ERG_READING_AWAKE = 13, /* value: a program that ran on a processor from `start` to `end` */
} erg_reading_kind;

/* Fixed in size, since it travels in arrays. Times are on the clock of erg_now(). */
typedef struct erg_reading {
    erg_reading_kind kind;
    double start;
    double end;
    double value;
} erg_reading;

typedef struct erg_analysis erg_analysis;

ERG_API erg_status erg_analysis_create(const erg_sensor_model *model, erg_analysis **analysis);
ERG_API void erg_analysis_destroy(erg_analysis *analysis);

/* Readings go in the order in which they were taken. Old ones are folded into the spans and
 * dropped, so add a span no later than the readings taken 2 s after its start. */
ERG_API erg_status erg_analysis_add_readings(erg_analysis *analysis, const erg_reading *readings,
                                             size_t count);

/* A span with a NULL label watches a stretch of time, as a monitor does, and belongs to no label's
 * total. With a NULL `id` only its label's total is kept. */
ERG_API erg_status erg_analysis_add_span(erg_analysis *analysis, const char *label, double start,
                                         double end, size_t *id);

/* Results, from the readings so far. */
ERG_API erg_status erg_analysis_span_energy(erg_analysis *analysis, size_t id, erg_energy *energy);
ERG_API erg_status erg_analysis_label_energy(erg_analysis *analysis, const char *label,
                                             erg_energy *energy, int64_t *spans);

/* As erg_label_list(); the labels are valid while the analysis lives. */
ERG_API erg_status erg_analysis_label_list(erg_analysis *analysis, const char **labels,
                                           size_t capacity, size_t *count);

ERG_END_DECLS

#endif
