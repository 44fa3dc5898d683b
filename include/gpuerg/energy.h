/* The result of every measurement.
 * Thread safety: these functions keep no state. */
#ifndef GPUERG_ENERGY_H
#define GPUERG_ENERGY_H

#include <gpuerg/core.h>

ERG_BEGIN_DECLS

/* From the most direct to the least. */
typedef enum erg_method {
    ERG_METHOD_NONE = 0,       /* nothing is known: the figures are NaN */
    ERG_METHOD_COUNTER = 1,    /* an energy counter, aligned to its ticks */
    ERG_METHOD_SAMPLES = 2,    /* integrated power */
    ERG_METHOD_ATTRIBUTED = 3, /* a share of a measured total */
    ERG_METHOD_MODELLED = 4,   /* no sensor: time x the power profile */
} erg_method;

/* Single bits, so that a set of warnings is their sum. */
typedef enum erg_warning {
    ERG_WARNING_TOO_SHORT = 1 << 0,
    ERG_WARNING_TIME_SHARED = 1 << 1,
    ERG_WARNING_MODELLED = 1 << 2,
    ERG_WARNING_NO_SENSOR = 1 << 3,
    ERG_WARNING_SENSOR_GAP = 1 << 4,
    ERG_WARNING_COUNTER_FROZEN = 1 << 5,
    ERG_WARNING_IMPLAUSIBLE_POWER = 1 << 6,
    ERG_WARNING_SENSORS_DISAGREE = 1 << 7,
    ERG_WARNING_THROTTLED = 1 << 8,
    ERG_WARNING_OTHER_PROCESS = 1 << 9,
    ERG_WARNING_SHARED_SENSOR = 1 << 10,
    ERG_WARNING_INCLUDES_CPU = 1 << 11,
    ERG_WARNING_IMPRECISE = 1 << 12,
    ERG_WARNING_LAUNCH_BOUND = 1 << 13,
    ERG_WARNING_CONCURRENT = 1 << 14,
    ERG_WARNING_ASLEEP = 1 << 15,
    ERG_WARNING_LOST_SPANS = 1 << 16,
} erg_warning;

typedef struct erg_energy {
    size_t size;
    double joules; /* the device's, idle power included; see also `board_joules` */
    /* Half-width of the method's 95% interval. The sensor's own calibration comes on top. */
    double joules_error;
    double dynamic_joules; /* above idle */
    double seconds;
    double mean_watts;
    double peak_watts;
    double idle_watts;
    double coverage; /* the part of `seconds`, 0 to 1, for which the sensor answered */
    int64_t sample_count;
    /* What ERG_WARNING_IMPLAUSIBLE_POWER and ERG_WARNING_SENSORS_DISAGREE compared with. */
    double power_limit_watts;
    double integrated_joules;
    erg_method method;
    uint32_t warnings;
    /* The part of `joules_error` that comes from a fit or a model, and so repeats wherever the same
     * work runs. It adds up in full, and the rest in quadrature. */
    double joules_shared_error;
    double throttled_share; /* the part of the time, 0 to 1, behind ERG_WARNING_THROTTLED */
    /* Above 0 where other programs shared the board, and the figures above are this program's own
     * part: the whole board's energy in the same time. */
    double board_joules;
} erg_energy;

/* "counter", "samples", "attributed", "modelled" or "none". */
ERG_API const char *erg_method_name(erg_method method);

/* A warning's stable name, such as "too_short"; NULL for a value that is not one warning. */
ERG_API const char *erg_warning_name(erg_warning warning);

/* The functions that write text behave as snprintf does: they return the full length. */

/* What a warning means for this result, with its figures and a remedy. */
ERG_API size_t erg_warning_describe(erg_warning warning, const erg_energy *energy, char *text,
                                    size_t capacity);

/* One line: "5.02 J ± 0.14 J in 10.2 ms (492 W, counter)". */
ERG_API size_t erg_energy_describe(const erg_energy *energy, char *text, size_t capacity);

/* Adds the energy of another device over the same time. Start from ERG_INIT(erg_energy). A part
 * of unknown energy adds only its warnings. */
ERG_API erg_status erg_energy_add(erg_energy *total, const erg_energy *part);

#define ERG_DEFAULT_KG_CO2_PER_KWH 0.5

/* Operational CO2; NaN for a negative intensity. */
ERG_API double erg_co2_kg(double joules, double kg_per_kwh);

ERG_END_DECLS

#endif
