#include "carbon/carbon.h"
#include "commands.h"
#include "common/json.h"
#include "common/limits.h"
#include "core/input.h"
#include "core/result_file.h"
#include "html/html.h"
#include "merge/merge.h"
#include "profile/result.h"
#include "recording/replay.h"
#include "report/result.h"
#include "tune/result.h"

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

static int keep_selected_gpu(cli_summary *summary, const char *selector) {
    size_t matches = 0;
    for (size_t i = 0; i < summary->device_count; i++) {
        erg_device_identity *identity = &summary->devices[i].identity;
        if (identity->kind == ERG_DEVICE_GPU && !is_selected(identity, i, selector))
            identity->kind = ERG_DEVICE_OTHER;
        matches += identity->kind == ERG_DEVICE_GPU;
    }
    size_t kept = 0;
    for (size_t i = 0; i < summary->region_count; i++) {
        if (summary->devices[summary->regions[i].device].identity.kind == ERG_DEVICE_OTHER)
            free(summary->regions[i].label);
        else
            summary->regions[kept++] = summary->regions[i];
    }
    summary->region_count = kept;
    if (matches != 1)
        return cli_fail("'%s' matches %zu of the recording's GPUs; a report without --device "
                        "lists them",
                        selector, matches);
    return CLI_EXIT_OK;
}

static int write_result(const cli_arguments *arguments, cli_summary *summary,
                        cli_grouping grouping) {
    const char *path = arguments->operands[0];
    if (cli_is_profile(summary))
        return cli_profile_write(arguments, path, summary, grouping);
    if (grouping != CLI_BY_KERNEL || arguments->format & EXPORT_FORMATS)
        return cli_fail("%s has no kernels; `gpuerg profile --record FILE` records them", path);
    return cli_output_write(arguments, &cli_run_views,
                            cli_html_enrich(arguments, path, summary, cli_run_result(summary)));
}

/* The first file that is of either kind decides, so that one of neither gets the blame. */
static bool are_shards(const cli_arguments *arguments) {
    for (int i = 0; i < arguments->operand_count && !file_is_database(arguments->operands[i]); i++)
        if (cli_is_result_file(arguments->operands[i]))
            return true;
    return false;
}

static int report(int argc, char **argv) {
    cli_carbon carbon = cli_carbon_create();
    cli_grouping grouping = CLI_BY_KERNEL;
    bool mixes_jobs = false;
    const cli_option options[] = {CLI_CARBON_OPTIONS(&carbon),
                                  cli_grouping_option(&grouping),
                                  cli_mix_jobs_option(&mixes_jobs),
                                  {0}};
    cli_arguments arguments = cli_parse_arguments(&cli_report_command, options, argc, argv);
    if (arguments.operand_count > LIMIT_MERGED_FILES)
        return cli_usage_error("there are more files than the limit of %d", LIMIT_MERGED_FILES);
    if (are_shards(&arguments))
        return cli_tune_merge(&arguments);
    if (arguments.operand_count > 1)
        return cli_merge(&arguments, grouping, mixes_jobs, &carbon);
    if (arguments.operand_count == 0)
        return cli_usage_error("give one recording or more, made by `gpuerg run --record FILE`");
    int status = cli_output_check(&arguments);
    if (status != CLI_EXIT_OK)
        return status;

    cli_summary summary = cli_summary_create();
    char *failure = cli_replay(arguments.operands[0], &summary);
    if (failure)
        status = cli_fail("cannot read %s: %s", arguments.operands[0], failure);
    else if (arguments.device)
        status = keep_selected_gpu(&summary, arguments.device);
    if (status == CLI_EXIT_OK)
        status = cli_carbon_load(&carbon, &arguments);
    if (status == CLI_EXIT_OK)
        status = cli_carbon_describe_recording(&carbon, arguments.operands[0], &summary);
    cli_carbon_destroy(&carbon);
    if (status == CLI_EXIT_OK)
        status = write_result(&arguments, &summary, grouping);
    free(failure);
    cli_summary_destroy(&summary);
    return status;
}

const cli_command cli_report_command = {
    .name = "report",
    .summary = "the result in a recording",
    .usage = "[OPTIONS] FILE...",
    .details = "Works out the result of `run` or `profile` with --record again, on any machine.\n"
               "Given the recordings of a job's ranks, counts each device once in their total.\n"
               "Given the results of `gpuerg tune --shard I/N --json`, merges them.\n",
    .more_formats = FORMAT_HTML | EXPORT_FORMATS,
    .run = report,
};
