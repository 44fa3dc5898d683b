#include "analysis/profile_result.h"

#include "analysis/advice/findings.h"
#include "analysis/balance.h"
#include "analysis/gaps.h"
#include "analysis/profile_tables.h"
#include "analysis/run.h"
#include "analysis/stages.h"
#include "common/arena.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The parts of the energy from which each is worth a warning. */
#define NOTABLE_UNRESOLVED 0.1
#define NOTABLE_CLOSURE_GAP 0.05

/* Why the heaviest kernel that replay left out was left out, or NULL. */
static const char *main_replay_failure(const row_table *kernels) {
    const energy_row *heaviest = NULL;
    FOR_ROWS (row, kernels)
        if (*row->replay_failure && (!heaviest || row->energy.joules > heaviest->energy.joules))
            heaviest = row;
    return heaviest ? heaviest->replay_failure : NULL;
}

static const char *advice_on_replay(const energy_row *work, const row_table *kernels,
                                    const run_metadata *metadata) {
    if (!metadata_is_replayed(metadata))
        return "`gpuerg profile --replay` measures each one's power";
    const char *extent = work->replayed_share > 0 ? "not all were" : "none was";
    const char *failure = main_replay_failure(kernels);
    if (!failure)
        return intern_own(text_format("%s replayed: that needs a kernel that is still being "
                                      "launched once the program has repeated itself",
                                      extent));
    const char *remedy = strstr(failure, "time ran out") ? "; allow a longer --replay-time" : "";
    return intern_own(text_format("%s replayed (the heaviest: %s)%s", extent, failure, remedy));
}

static void warn_about_fit(warning_list *warnings, const energy_row *work, const row_table *kernels,
                           const run_metadata *metadata) {
    if (work->unresolved_share >= NOTABLE_UNRESOLVED)
        warnings_add(
            warnings, "kernels_unresolved",
            "the sensor cannot tell apart kernels with %.0f%% of the work's energy, as they "
            "always run together or too briefly; their figures lean on their size and time "
            "and have wide errors; %s",
            100 * work->unresolved_share, advice_on_replay(work, kernels, metadata));
    else if (metadata_is_replayed(metadata) && work->replayed_share == 0)
        warnings_add(warnings, "not_replayed", "the kernels' powers come from the run alone, as %s",
                     advice_on_replay(work, kernels, metadata));
    if (fabs(work->closure - 1) > NOTABLE_CLOSURE_GAP)
        warnings_add(warnings, "poor_closure",
                     "the parts came to %.0f%% of the measured energy before they were adjusted to "
                     "it, so each may be off by as much",
                     100 * work->closure);
}

/* For a recording that does not say which time lacks its work. */
static void warn_about_end(warning_list *warnings, const kernel_profile *profile) {
    const run_metadata *metadata = &profile->summary->metadata;
    double seconds = metadata->stop_seconds - profile->last_end;
    if (metadata_may_lack_its_end(metadata) && seconds > 0 && !profile->is_partly_traced)
        warnings_add(warnings, "trace_cut_short",
                     "the run did not end normally, and its last %s have no kernels; any that were "
                     "lost there count as idle, which raises the idle power and can move the "
                     "kernels' figures by more than their ±",
                     spell_quantity(seconds, "s").text);
}

static const char *why_no_kernels(const run_metadata *metadata) {
    if (warnings_find(metadata->warnings, NOT_INJECTED))
        return "";
    if (metadata_may_lack_its_end(metadata))
        return ": the run did not end normally, and any that it launched may have been lost";
    if (metadata->traced_processes > 0)
        return ": the program started CUDA, but launched none here or could not be traced";
    return ": the program launched none through CUDA, or its environment lost "
           "CUDA_INJECTION64_PATH";
}

/* Few enough for a job's sum to fit. */
static int64_t count_of(int64_t recorded) {
    return recorded < 0 ? 0 : recorded < INT64_C(1) << 44 ? recorded : INT64_C(1) << 44;
}

static bool has_traced(const kernel_profile *profile) {
    for (size_t i = 0; i < profile->account_count; i++)
        if (!profile->accounts[i]->is_untraced)
            return true;
    return false;
}

static void warn_about_schedule(warning_list *warnings, const kernel_profile *profile) {
    const char *scope = intern_own(
        text_format("; extrapolated figures are for the %s over which the windows are spread",
                    spell_quantity(profile->sample.seconds, "s").text));
    if (!has_traced(profile))
        warnings_add(warnings, "no_kernels",
                     "no kernels were launched while tracing was on, so only the total is known");
    else
        warnings_add(warnings, "partly_traced",
                     "only a part of the time was traced: rows, idle time, steps and findings are "
                     "those of that part, and the row (untraced) has the rest, idle or not%s",
                     profile->sample.count > 0 ? scope : "");
}

static void warn_about_counters(warning_list *warnings, const kernel_profile *profile) {
    bool has_windows = false;
    for (size_t i = 0; i < profile->summary->device_count; i++)
        has_windows |= profile->summary->devices[i].hold_count > 0;
    if (has_windows && !profile->activities && !warnings_find(*warnings, "no_counters"))
        warnings_add(
            warnings, "no_counters",
            "hardware counters would tell kernels apart, but their windows missed the "
            "work: one opens up to a second after new kernels end, and each fell in a pause");
}

static void warn_about_trace(energy_result *result, const kernel_profile *profile) {
    const run_metadata *metadata = &profile->summary->metadata;
    warning_list *warnings = &result->warnings;
    result->dropped_records = count_of(metadata->dropped_launches) + count_of(metadata->lost_spans);
    result->skipped_records = count_of(metadata->skipped_launches);
    if (result->dropped_records > 0)
        warnings_add(warnings, "records_dropped",
                     "%" PRId64 " records came faster than they could be kept; the energy of the "
                     "launches among them counts as others' or as idle",
                     result->dropped_records);
    if (result->skipped_records > 0)
        warnings_add(warnings, "records_skipped",
                     "%" PRId64
                     " records had zero or reversed times, or came twice, and are left out",
                     result->skipped_records);
    if (metadata->unmeasured_launches > 0)
        warnings_add(warnings, "kernels_unmeasured",
                     "%" PRId64
                     " launches are left out, since this run did not measure their device",
                     metadata->unmeasured_launches);
    if (profile->has_other_ranges)
        warnings_add(warnings, "ranges_merged",
                     "there are too many different ranges, so the later ones count as one; do not "
                     "number them");
    if (profile->is_partly_traced && !isnan(metadata->trace_start_seconds))
        warn_about_schedule(warnings, profile);
    else if (!has_traced(profile) && metadata->unmeasured_launches <= 0)
        warnings_add(warnings, "no_kernels", "no kernels were traced, so only the total is known%s",
                     why_no_kernels(metadata));
}

/* A range's energy includes its gaps, whose part in a step is not known. */
static void settle_step_joules(energy_result *result, double scale) {
    FOR_TABLES (id)
        FOR_ROWS (row, &result->tables[id])
            row->step_joules *= id == TABLE_RANGES ? NAN : scale;
}

void profile_add_to(energy_result *result, const kernel_profile *profile, row_grouping grouping) {
    const run_metadata *metadata = &profile->summary->metadata;
    for (size_t i = 0; i < profile->summary->device_count; i++) {
        gpu_balance balance = balance_of(&profile->devices[i]);
        balance_add(result, &balance);
    }
    profile_add_rows(profile, grouping, result->tables);
    gaps_add_to(&result->tables[TABLE_RANGES], profile);
    settle_step_joules(result, profile_step_scale(profile, result));
    warn_about_trace(result, profile);
    warn_about_end(&result->warnings, profile);
    warn_about_counters(&result->warnings, profile);
    balance_finish(result, grouping, metadata_is_replayed(metadata));
    if (result_row(result, TABLE_WORK))
        warn_about_fit(&result->warnings, result_row(result, TABLE_WORK),
                       &result->tables[TABLE_KERNELS], metadata);
}

static void add_step(energy_result *result, const kernel_profile *profile) {
    stages_add_to(result, profile->reader, profile->summary, &profile->steps);
    energy_row *step = result_row(result, TABLE_STEP);
    if (!step || profile->account_count == 0)
        return;
    double calls = 0, joules = profile->step_joules;
    for (size_t i = 0; i < profile->account_count; i++)
        calls += (double)profile->accounts[i]->steady_calls;
    /* A kernel has one power for the whole run, which may be above that of the steady steps. */
    step->kernel_joules = joules > step->energy.joules ? step->energy.joules : joules;
    step->kernel_seconds = profile->step_seconds;
    step->calls = llround(calls / (double)step->count);
}

double profile_step_scale(const kernel_profile *profile, const energy_result *result) {
    const energy_row *step = result_row(result, TABLE_STEP);
    return step ? step->kernel_joules / profile->step_joules : NAN;
}

energy_result profile_result(const kernel_profile *profile, row_grouping grouping) {
    run_summary settled = *profile->summary;
    settled.devices = xresize(NULL, settled.device_count, sizeof *settled.devices);
    for (size_t i = 0; i < settled.device_count; i++) {
        gpu_balance balance = balance_of(&profile->devices[i]);
        settled.devices[i] = profile->summary->devices[i];
        balance_leave_out_replay(&settled.devices[i].energy, &balance.replay.energy);
        balance_refine(&settled.devices[i].energy, &balance);
    }
    energy_result result = run_result(&settled);
    free(settled.devices);
    add_step(&result, profile);
    profile_add_to(&result, profile, grouping);
    findings_add_to(&result, profile);
    return result;
}
