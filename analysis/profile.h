/* A recording's traced work, with its energy attributed. It takes one pass over the launches. */
#ifndef ANALYSIS_PROFILE_H
#define ANALYSIS_PROFILE_H

#include "analysis/advice/sequence.h"
#include "analysis/extrapolation.h"
#include "analysis/forms.h"
#include "analysis/sampling.h"
#include "analysis/sites.h"
#include "analysis/steps.h"

#include <gpuerg_private.h>

/* The launches of one kernel that have the same tags. */
typedef struct {
    int64_t kernel; /* these three are its key */
    int64_t range;
    int64_t site_id;
    const char *kernel_name; /* short, and in the arena */
    work_site site;
    const char *tags[TAG_COUNT]; /* those of the launches: no host, device or region */
    size_t number;               /* in its device's attribution */
    int64_t calls;
    double bytes;
    double seconds;       /* from each start to its end */
    int64_t steady_calls; /* the parts of those in the steady steps */
    double steady_seconds;
    double step_joules;    /* in one of them, at its power over the whole run */
    double sampling_error; /* of what was left out of its time */
    role_tally roles;
    sampled_work sampled;
    bool is_untraced;     /* it stands for time in which anything may have run */
    energy_causes causes; /* of its dynamic energy; 0 without counters */
} work_account;

typedef struct {
    erg_attribution *attribution; /* NULL unless it is a GPU of the report */
    launch_sequence sequence;
    erg_attribution_result result;
    erg_energy work;
    erg_energy idle;
    erg_energy replay;
    double remembered_seconds, launch_seconds; /* of the traced launches */
    erg_energy untraced;                       /* a part of the work */
    sampling_filter filter;
    sampling_energy sampling; /* in no other energy */
    double work_sampling_error;
    bool has_causes;
    energy_causes causes; /* of its accounts together */
} profiled_device;

typedef struct {
    recording_reader *reader;
    const run_summary *summary;
    profiled_device *devices; /* in the summary's order */
    recorded_kernel *kernels;
    size_t kernel_count;
    size_t recorded_count; /* the kernels after these are parts of them */
    form_list *forms;      /* of each recorded kernel; empty without counters */
    recorded_site *sites;
    size_t site_count;
    const char **replay_failures; /* of each kernel: why its last attempt failed, or NULL */
    bool *is_remembered;          /* of each kernel: its loop is an earlier run's */
    erg_activity *activities;     /* of each kernel; NULL without counters */
    work_account **accounts;
    size_t account_count;
    program_steps steps;
    double step_joules, step_seconds; /* of all accounts */
    window_sample sample;
    bool is_partly_traced;
    double last_end; /* of any launch */
    bool has_other_ranges;
} kernel_profile;

/* `summary` is the same recording's. A failure is left in the reader. */
kernel_profile profile_open(const char *path, const run_summary *summary);

/* NULL, or the cause of a failure, which the caller frees. */
char *profile_close(kernel_profile *profile);

/* As next_launch(), with the kernel as which the launch is fitted. */
bool profile_next_launch(const kernel_profile *profile, recording_cursor *launches,
                         recorded_launch *launch);

/* Of accounts on one device. Errors that cancel between them do. */
erg_energy profile_energy(const kernel_profile *profile, work_account *const *accounts,
                          size_t count);

static inline const recorded_kernel *profile_kernel(const kernel_profile *profile,
                                                    const work_account *account) {
    return &profile->kernels[account->kernel];
}

#endif
