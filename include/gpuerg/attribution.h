/* Splits a device's measured energy among work that is far shorter than its sensor's steps, such as
 * a traced program's kernels. Work with one key is taken to draw one power, and the powers come
 * from the estimator of analysis.h: a key gets what a label with the same spans gets, except that
 * the gaps that no reading sees into are expected to be idle. Memory grows with the readings and
 * the accounts, but not with the amount of work.
 *
 * The order of calls: readings and replays, then work, then erg_attribution_solve(), then shares.
 * Thread safety: one thread uses an attribution at a time. */
#ifndef GPUERG_ATTRIBUTION_H
#define GPUERG_ATTRIBUTION_H

#include <gpuerg/analysis.h>

ERG_BEGIN_DECLS

typedef struct erg_attribution erg_attribution;

/* Keys are numbered by the caller, from 0 and with few gaps. */
enum { ERG_MAX_ATTRIBUTION_KEYS = 1 << 22 };

/* For the time from `start` to `end`. Work outside it is left out. */
ERG_API erg_status erg_attribution_create(const erg_sensor_model *model, double start, double end,
                                          erg_attribution **attribution);
ERG_API void erg_attribution_destroy(erg_attribution *attribution);

/* In the order in which they were taken. */
ERG_API erg_status erg_attribution_add_readings(erg_attribution *attribution,
                                                const erg_reading *readings, size_t count);

/* Time in which the program stood still, so that one key's work could run in a loop. */
typedef struct erg_replay {
    size_t size;
    double start; /* of all that is to be left out of the totals */
    double end;
    size_t key;
    /* The loop's steady part, by when it had run for longer than the sensor lags. */
    double loop_start;
    double loop_end;
    int64_t launches;      /* in that part; 0 if the replay says nothing about the key */
    double launch_seconds; /* of one of them, without the pauses between */
} erg_replay;

ERG_API erg_status erg_attribution_add_replay(erg_attribution *attribution,
                                              const erg_replay *replay);

/* An account collects work of one key, such as a kernel's launches within one range of the program.
 * Accounts are numbered from 0, and may be added until the attribution is solved. */
ERG_API erg_status erg_attribution_add_account(erg_attribution *attribution, size_t key,
                                               size_t *account);

/* In order of `start`. Work may overlap, as on concurrent streams. */
ERG_API erg_status erg_attribution_add_work(erg_attribution *attribution, size_t account,
                                            double start, double end);

/* The first three energies add up to the total. */
typedef struct erg_attribution_result {
    size_t size;
    erg_energy *work;   /* set each of the three to an erg_energy to fill, or leave it NULL */
    erg_energy *idle;   /* of the time without any work */
    erg_energy *replay; /* of the replays' time */
    /* The sum of the parts over the measured energy, before any scaling, for the time in and just
     * after work. Replayed keys count at their loops' power. NaN if nothing was measured there. */
    double closure;
    double replayed_share;   /* the part of the work's time, 0 to 1, whose key was replayed */
    double unresolved_share; /* the part of the work's energy with ERG_WARNING_TIME_SHARED */
    /* An error of the total that its `joules_error` lacks, since only the work's times show it:
     * work in step with the sensor's samples is always seen at the same phase. */
    double aliasing_joules;
} erg_attribution_result;

/* `total` is the device's energy from start to end, as a monitor or an analysis gives it. */
ERG_API erg_status erg_attribution_solve(erg_attribution *attribution, const erg_energy *total,
                                         erg_attribution_result *result);

/* The energy of distinct accounts together; errors that cancel between them do. Its `seconds` count
 * time that N pieces of work shared as 1/N for each. It has ERG_WARNING_TIME_SHARED if the readings
 * cannot tell it from other work, and ERG_WARNING_CONCURRENT if much of it overlapped other work.
 */
ERG_API erg_status erg_attribution_energy(erg_attribution *attribution, const size_t *accounts,
                                          size_t count, erg_energy *energy);

/* The power of a key's launches in its loops; NaN if it has none that could be measured. */
ERG_API erg_status erg_attribution_replay_power(erg_attribution *attribution, size_t key,
                                                double *watts);

ERG_END_DECLS

#endif
