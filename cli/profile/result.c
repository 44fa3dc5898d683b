#include "profile/result.h"

#include "common/json.h"
#include "common/text.h"
#include "html/html.h"
#include "profile/balance.h"
#include "profile/tables.h"
#include "recording/format.h"
#include "render/energy.h"
#include "report/result.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The parts of the energy from which each is worth a warning. */
#define NOTABLE_UNRESOLVED 0.1
#define NOTABLE_CLOSURE_GAP 0.05

static const char *const grouping_names[] = {
    [CLI_BY_KERNEL] = "kernel", [CLI_BY_LAUNCH] = "launch", [CLI_BY_RANGE] = "range"};

const char *cli_grouping_name(cli_grouping grouping) {
    return grouping_names[grouping];
}

static const char *parse_grouping(const char *text, void *target) {
    for (size_t i = 0; i < COUNT_OF(grouping_names); i++) {
        if (strcmp(text, grouping_names[i]) == 0) {
            *(cli_grouping *)target = (cli_grouping)i;
            return NULL;
        }
    }
    return "kernel, launch or range";
}

cli_option cli_grouping_option(cli_grouping *target) {
    return (cli_option){
        "by",           0,
        "WHAT",         "a profile's rows: kernel (default), launch (each grid) or range (NVTX)",
        parse_grouping, target};
}

void cli_leave_out_replay(erg_energy *total, const erg_energy *replay) {
    double unseen_seconds = total->seconds * (1 - total->coverage);
    total->seconds -= replay->seconds;
    total->joules -= replay->joules;
    total->joules_error = hypot(total->joules_error, replay->joules_error);
    if (!isnan(total->dynamic_joules))
        total->dynamic_joules = fmax(0, total->dynamic_joules - replay->dynamic_joules);
    total->mean_watts = total->joules / (total->seconds - unseen_seconds);
    total->peak_watts = NAN; /* it may be a loop's */
}

/* Leaves the replays out, and takes the idle power that was found with the work in view. */
static void settle_total(erg_energy *total, const cli_profiled_device *device) {
    if (device->replay.seconds > 0)
        cli_leave_out_replay(total, &device->replay);
    if (device->work.joules > 0) {
        total->idle_watts = device->work.idle_watts;
        total->dynamic_joules = device->work.dynamic_joules + device->idle.dynamic_joules;
    }
}

static const char *advice_on_replay(const cli_balance *sum, const cli_summary *summary) {
    if (!cli_is_replayed(summary))
        return "`gpuerg profile --replay` measures each one's power";
    if (sum->replayed_seconds > 0)
        return "a longer --replay-time measures more of them";
    return "none was replayed: that needs a kernel that allows it, and that is still being "
           "launched once the program has repeated itself";
}

static void warn_about_fit(json_t *result, const cli_balance *sum, const cli_summary *summary) {
    double unresolved = sum->unresolved_joules / sum->work.joules;
    double closure = json_get_number(result, "closure");
    if (unresolved >= NOTABLE_UNRESOLVED)
        json_warn(
            result, "kernels_unresolved",
            "the sensor cannot tell apart kernels with %.0f%% of the work's energy, as they "
            "always run together or too briefly; their figures lean on their share of the time "
            "and have wide errors; %s",
            100 * unresolved, advice_on_replay(sum, summary));
    else if (cli_is_replayed(summary) && sum->work.joules > 0 && sum->replayed_seconds == 0)
        json_warn(result, "not_replayed", "the kernels' powers come from the run alone, as %s",
                  advice_on_replay(sum, summary));
    if (fabs(closure - 1) > NOTABLE_CLOSURE_GAP)
        json_warn(
            result, "poor_closure",
            "the parts came to %.0f%% of the measured energy before they were adjusted to it, "
            "so each may be off by as much",
            100 * closure);
    cli_warn_of_untraced_work(result, sum);
}

/* A shell tells of a signal by its exit status, and a recording that was cut off has none. */
bool cli_may_lack_its_end(const json_t *metadata) {
    int64_t status = json_get_count(metadata, "exit_code");
    return status < 0 || status == CLI_EXIT_BUDGET || status > CLI_EXIT_SIGNAL_BASE;
}

static void warn_about_end(json_t *result, const cli_profile *profile) {
    const json_t *metadata = profile->summary->metadata;
    double seconds = json_get_number(metadata, "stop_seconds") - profile->last_end;
    if (cli_may_lack_its_end(metadata) && seconds > 0)
        json_warn(result, "trace_cut_short",
                  "the run did not end normally, and its last %s have no kernels; any that were "
                  "lost there count as idle, which raises the idle power and can move the kernels' "
                  "figures by more than their ±",
                  spell_quantity(seconds, "s").text);
}

static const char *why_no_kernels(const json_t *metadata) {
    if (json_has_warning(metadata, CLI_NOT_INJECTED))
        return "";
    if (cli_may_lack_its_end(metadata))
        return ": the run did not end normally, and any that it launched may have been lost";
    if (json_get_count(metadata, "traced_processes") > 0)
        return ": the program started CUDA, but launched none here or could not be traced";
    return ": the program launched none through CUDA, or its environment lost "
           "CUDA_INJECTION64_PATH";
}

static void warn_about_trace(json_t *result, const cli_profile *profile) {
    const json_t *metadata = profile->summary->metadata;
    int64_t skipped = json_get_count(metadata, "skipped_launches");
    int64_t unmeasured = json_get_count(metadata, "unmeasured_launches");
    int64_t dropped = json_get_count(metadata, "dropped_launches");
    int64_t lost = json_get_count(metadata, "lost_spans");
    dropped = (int64_t)fmin(fmax((double)dropped, 0) + fmax((double)lost, 0), 0x1p62);
    json_set_count(result, "dropped_records", dropped);
    json_set_count(result, "skipped_records", skipped > 0 ? skipped : 0);
    if (dropped > 0)
        json_warn(result, "records_dropped",
                  "%" PRId64 " records came faster than they could be kept; the energy of the "
                  "launches among them counts as others' or as idle",
                  dropped);
    if (skipped > 0)
        json_warn(result, "records_skipped",
                  "%" PRId64 " records had zero or reversed times, or came twice, and are left out",
                  skipped);
    if (unmeasured > 0)
        json_warn(result, "kernels_unmeasured",
                  "%" PRId64 " launches are left out, since this run did not measure their device",
                  unmeasured);
    if (profile->has_other_ranges)
        json_warn(result, "ranges_merged",
                  "there are too many different ranges, so the later ones count as one; do not "
                  "number them");
    if (profile->account_count == 0 && unmeasured <= 0)
        json_warn(result, "no_kernels", "no kernels were traced, so only the total is known%s",
                  why_no_kernels(metadata));
}

json_t *cli_profile_result(cli_profile *profile, cli_summary *summary, cli_grouping grouping) {
    cli_balance sum = cli_balance_create();
    for (size_t i = 0; i < summary->device_count; i++) {
        settle_total(&summary->devices[i].energy, &profile->devices[i]);
        cli_balance part = cli_balance_of(&profile->devices[i]);
        cli_balance_add(&sum, &part);
    }
    json_t *result = cli_run_result(summary);
    double total = json_get_number(result, "joules");

    bool has_work = profile->account_count > 0;
    cli_set_balance(result, &sum, has_work, cli_is_replayed(summary));
    json_set_string(result, "grouping", grouping_names[grouping]);
    json_object_set_new(result, "kernels",
                        cli_kernel_table(profile, grouping == CLI_BY_LAUNCH, total));
    if (grouping == CLI_BY_RANGE)
        json_object_set_new(result, "ranges", cli_range_table(profile, total));
    warn_about_trace(result, profile);
    warn_about_end(result, profile);
    if (has_work)
        warn_about_fit(result, &sum, summary);
    return result;
}

int cli_profile_write(const cli_arguments *arguments, const char *path, cli_summary *summary,
                      cli_grouping grouping) {
    bool is_folded = arguments->format == FORMAT_FOLDED;
    cli_profile profile = cli_profile_open(path, summary, is_folded || grouping == CLI_BY_RANGE);
    json_t *result =
        profile.reader.failure ? NULL : cli_profile_result(&profile, summary, grouping);
    int status = CLI_EXIT_OK;
    if (profile.reader.failure) {
        json_decref(result);
        /* The program will not run again for its total. */
        if (arguments->command->wraps_program)
            cli_output_write(arguments, &cli_run_views, cli_run_result(summary));
    } else if (is_folded || arguments->format == FORMAT_TRACE) {
        status = cli_output_export(arguments, is_folded ? cli_print_folded : cli_print_trace,
                                   &profile, result);
    } else {
        status = cli_output_write(arguments, &cli_profile_views,
                                  cli_html_enrich(arguments, path, summary, result));
    }
    char *failure = cli_profile_close(&profile);
    if (failure)
        status = cli_fail("cannot read %s: %s", path, failure);
    free(failure);
    return status;
}
