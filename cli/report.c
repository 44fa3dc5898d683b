#include "analysis/estimate.h"
#include "analysis/job/job.h"
#include "analysis/shards.h"
#include "commands.h"
#include "common/file.h"
#include "common/limits.h"
#include "core/carbon_options.h"
#include "core/output.h"
#include "core/run_output.h"
#include "render/result.h"
#include "render/terminal.h"
#include "render/tuning.h"
#include "store/json_file.h"
#include "store/recording.h"
#include "store/saved_result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The recorded devices need not be on this machine, so this looks at the recording alone. */
static bool is_selected(const erg_device_identity *identity, size_t index, const char *selector) {
    int wanted;
    if (!cli_parse_int(selector, &wanted))
        return (size_t)wanted == index;
    return strcasestr(identity->name, selector) || strcasestr(identity->unique_id, selector) ||
           strcasestr(identity->pci, selector);
}

/* Any GPU that the run watched can be selected, whether or not it counted. */
static int keep_selected_gpus(run_summary *summary, const char *selectors) {
    bool *is_kept = xalloc(summary->device_count * sizeof *is_kept);
    char *list = text_format("%s", selectors);
    int status = CLI_EXIT_OK;
    for (char *rest = list; rest && status == CLI_EXIT_OK;) {
        const char *selector = strsep(&rest, ",");
        size_t matches = 0;
        for (size_t i = 0; i < summary->device_count; i++) {
            const device_summary *device = &summary->devices[i];
            bool is_match =
                (device->identity.kind == ERG_DEVICE_GPU || device->use != ERG_USE_COUNTS) &&
                is_selected(&device->identity, i, selector);
            is_kept[i] |= is_match;
            matches += is_match;
        }
        if (matches != 1)
            status = cli_fail("'%s' matches %zu of the recording's GPUs; a report without --device "
                              "lists them",
                              selector, matches);
    }
    for (size_t i = 0; i < summary->device_count; i++) {
        device_summary *device = &summary->devices[i];
        device->use = ERG_USE_COUNTS;
        if (device->identity.kind != ERG_DEVICE_CPU)
            device->identity.kind = is_kept[i] ? ERG_DEVICE_GPU : ERG_DEVICE_OTHER;
    }
    summary->metadata.warnings = warnings_without(summary->metadata.warnings, "gpus_unclear");
    summary->metadata.warnings = warnings_without(summary->metadata.warnings, "no_sensor");
    free(list);
    free(is_kept);
    return status;
}

static bool needs_kernels(row_grouping grouping) {
    return grouping.is_by_launch ||
           (grouping.table != TABLE_KERNELS && grouping.table != TABLE_REGIONS);
}

static int report_run(const cli_arguments *arguments, const job_options *options) {
    const char *path = arguments->operands[0];
    run_summary summary = summary_create();
    int status = cli_check(recording_blame(path, estimate_run(path, &summary)));
    if (status == CLI_EXIT_OK && arguments->device)
        status = keep_selected_gpus(&summary, arguments->device);
    if (status == CLI_EXIT_OK)
        status = cli_check(carbon_describe_recording(options->carbon, path, &summary));
    if (status == CLI_EXIT_OK && !*summary.metadata.profile &&
        (needs_kernels(options->grouping) || arguments->format & EXPORT_FORMATS))
        status = cli_fail("%s has no kernels; `gpuerg profile --record FILE` records them", path);
    if (status == CLI_EXIT_OK)
        status = cli_output_run(arguments, path, &summary, options->grouping, NULL);
    summary_destroy(&summary);
    return status;
}

static int write_job(const cli_arguments *arguments, row_grouping grouping,
                     const energy_result *job) {
    const unreadable_file *files = job->job.unreadable.items;
    int status = CLI_EXIT_OK;
    for (size_t i = 0; i < job->job.unreadable.count; i++)
        status = cli_fail("cannot read %s: %s", files[i].file, files[i].cause);
    if (job->job.ranks.count == 0)
        return status;
    if (needs_kernels(grouping) && !(job->shape & IN_PROFILE))
        return cli_fail("the recordings have no kernels; `gpuerg profile --record FILE` records "
                        "them");
    return status | cli_output(arguments, render_result, &(shown_result){.result = job});
}

static int report_job(const cli_arguments *arguments, const job_options *options) {
    if (arguments->device)
        return cli_usage_error("--device takes one recording; a job's report lists every GPU");
    if (arguments->format & EXPORT_FORMATS)
        return cli_usage_error("folded stacks, traces and pprof take one recording");
    energy_result job;
    int status =
        cli_check(job_result(arguments->operands, (size_t)arguments->operand_count, options, &job));
    if (status == CLI_EXIT_OK)
        status = write_job(arguments, options->grouping, &job);
    result_destroy(&job);
    return status;
}

/* Its figures are settled, so it can only be shown anew. */
static int report_saved(const cli_arguments *arguments, const job_options *options) {
    const char *path = arguments->operands[0];
    const carbon_rates *carbon = options->carbon;
    row_grouping wanted = options->grouping;
    energy_result result;
    int status = cli_check(saved_result_read(path, &result));
    bool has_rows = !needs_kernels(wanted) ||
                    (result.shape & IN_PROFILE &&
                     (wanted.is_by_launch ? strcmp(result.grouping, grouping_name(wanted)) == 0
                                          : result.tables[wanted.table].count > 0));
    if (status == CLI_EXIT_OK && !has_rows)
        status = cli_fail("%s has no row for each %s; a profile's recording gives them", path,
                          grouping_name(wanted));
    else if (status == CLI_EXIT_OK &&
             (arguments->device || arguments->format & EXPORT_FORMATS || carbon->file ||
              carbon->hints.place ||
              !isnan(fmax(carbon->intensity, fmax(carbon->pue, carbon->price)))))
        status = cli_fail("%s is a saved result; --device, the carbon options, folded stacks, "
                          "traces and pprof need a recording, which --record FILE makes",
                          path);
    else if (status == CLI_EXIT_OK && result.shape & IN_BENCHMARK &&
             arguments->format == FORMAT_HTML)
        status = cli_fail("%s is a benchmark's result, which has no page", path);
    if (needs_kernels(wanted))
        result.grouping = grouping_name(wanted);
    if (status == CLI_EXIT_OK)
        status = cli_output(arguments, render_result, &(shown_result){.result = &result});
    result_destroy(&result);
    return status;
}

/* The first file that is of either kind decides, so that one of neither gets the blame. */
static const char *first_json(const cli_arguments *arguments) {
    for (char **path = arguments->operands; *path && !file_is_database(*path); path++)
        if (json_file_is_likely(*path))
            return *path;
    return NULL;
}

static int merge_shards(const cli_arguments *arguments) {
    if (arguments->device)
        return cli_usage_error("--device is for recordings: leave out the other shards instead");
    if (arguments->format == FORMAT_PROM)
        return cli_usage_error("the results of `gpuerg tune` have no metrics");
    tuning_result merged;
    int status = cli_output_check(arguments);
    if (status == CLI_EXIT_OK)
        status = cli_check(shards_merge((const char *const *)arguments->operands,
                                        (size_t)arguments->operand_count, &merged));
    return status ? status : cli_output(arguments, render_tuning, &merged);
}

static int report_files(const cli_arguments *arguments, const job_options *options) {
    const char *json = first_json(arguments);
    if (json && !saved_result_is_likely(json))
        return merge_shards(arguments);
    if (arguments->format == FORMAT_T4)
        return cli_usage_error("--format t4 is for the results of `gpuerg tune`");
    if (json && arguments->operand_count > 1)
        return cli_fail("%s is a saved result, which does not say when each GPU was watched; to "
                        "merge runs, give their recordings, which --record FILE makes",
                        json);
    int status = cli_output_check(arguments);
    if (status == CLI_EXIT_OK)
        status = cli_carbon_load(options->carbon, arguments);
    if (status != CLI_EXIT_OK)
        return status;
    return (json                           ? report_saved
            : arguments->operand_count > 1 ? report_job
                                           : report_run)(arguments, options);
}

static int report(int argc, char **argv) {
    carbon_rates carbon = carbon_create();
    job_options wanted = {DEFAULT_GROUPING, false, &carbon, terminal_progress};
    const cli_option options[] = {cli_carbon_options(&carbon),
                                  cli_grouping_option(&wanted.grouping),
                                  {"mix-jobs", 0, NULL,
                                   "merge recordings even if they are of different jobs",
                                   cli_parse_flag, &wanted.mixes_jobs},
                                  {0}};
    cli_arguments arguments = cli_parse_arguments(&cli_report_command, options, argc, argv);
    if (arguments.operand_count > LIMIT_MERGED_FILES)
        return cli_usage_error("there are more files than the limit of %d", LIMIT_MERGED_FILES);
    if (arguments.operand_count == 0)
        return cli_usage_error("give one recording or more, made by `gpuerg run --record FILE`");
    if (arguments.format == FORMAT_PROM) /* a job has its regions only on request */
        wanted.grouping = (row_grouping){TABLE_REGIONS, false};
    int status = report_files(&arguments, &wanted);
    carbon_destroy(&carbon);
    return status;
}

const cli_command cli_report_command = {
    .name = "report",
    .summary = "the result in a recording",
    .usage = "[OPTIONS] FILE...",
    .details = "Works out the result of `run` or `profile` with --record again, on any machine.\n"
               "Given the recordings of a job's ranks, counts each device once in their total.\n"
               "Given a result in JSON, shows it in another format.\n"
               "Given the results of `gpuerg tune --shard I/N --json`, merges them.\n",
    .more_formats = FORMAT_HTML | FORMAT_PROM | FORMAT_T4 | EXPORT_FORMATS,
    .run = report,
};
