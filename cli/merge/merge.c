#include "merge/merge.h"

#include "common/json.h"
#include "common/text.h"
#include "merge/result.h"
#include "merge/roll.h"
#include "report/result.h"

cli_option cli_mix_jobs_option(bool *target) {
    return (cli_option){.name = "mix-jobs",
                        .help = "merge recordings even if they are of different jobs",
                        .parse = cli_parse_flag,
                        .target = target};
}

/* Returns the exit status. */
static int name_unreadable(json_t *result) {
    const json_t *files = json_object_get(result, "unreadable");
    int status = CLI_EXIT_OK;
    for (size_t i = 0; i < json_array_size(files); i++)
        status = cli_fail("cannot read %s: %s", json_get_string(json_array_get(files, i), "file"),
                          json_get_string(json_array_get(files, i), "cause"));
    if (status != CLI_EXIT_OK)
        json_warn(result, "unreadable", "the figures lack what could not be read of %s%s",
                  json_get_string(json_array_get(files, 0), "file"),
                  json_array_size(files) > 1 ? " and others" : "");
    return status;
}

static void set_start(json_t *result, const cli_parts *parts) {
    const json_t *first = parts->items[0].summary.metadata;
    for (size_t i = 1; i < parts->count; i++) {
        const json_t *metadata = parts->items[i].summary.metadata;
        if (json_get_number(metadata, "start_unix_seconds") <
            json_get_number(first, "start_unix_seconds"))
            first = metadata;
    }
    cli_set_command(result, first);
    cli_set_start_time(result, json_get_number(first, "start_unix_seconds"));
}

static void set_completeness(json_t *result, const cli_parts *parts) {
    static const char *const losses[] = {"missing_ranks", "cut_off_ranks",  "cut_off",
                                         "unreadable",    "no_sensor",      "gpu_unreadable",
                                         "sensor_gap",    "backend_failed", "monitor_failed"};
    bool is_complete = true;
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        is_complete = is_complete && !json_has_warning(result, losses[i]);
    json_set_flag(result, "complete", is_complete);
    if (parts->duplicates > 0)
        json_warn(result, "duplicates", "%zu of the files repeat a recording, which counts once",
                  parts->duplicates);
}

static int write_job(const cli_arguments *arguments, const cli_parts *parts, cli_grouping grouping,
                     json_t *result) {
    set_start(result, parts);
    cli_set_job_energy(result, parts, grouping);
    int status = name_unreadable(result);
    set_completeness(result, parts);
    if (grouping != CLI_BY_KERNEL && !json_object_get(result, "kernels"))
        return cli_fail("the recordings have no kernels; `gpuerg profile --record FILE` records "
                        "them");
    int written = cli_output_write(arguments, &cli_job_views, json_incref(result));
    return status == CLI_EXIT_OK ? written : status;
}

static int merge(const cli_arguments *arguments, cli_grouping grouping, bool mixes_jobs,
                 cli_carbon *carbon) {
    json_t *result = json_result_create();
    json_set_array(result, "unreadable");
    cli_parts parts = cli_parts_load(arguments->operands, (size_t)arguments->operand_count, result);
    int status = parts.count ? cli_call_roll(&parts, mixes_jobs, result) : name_unreadable(result);
    for (size_t i = 0; i < parts.count && status == CLI_EXIT_OK; i++)
        status =
            cli_carbon_describe_recording(carbon, parts.items[i].path, &parts.items[i].summary);
    if (status == CLI_EXIT_OK)
        status = write_job(arguments, &parts, grouping, result);
    cli_parts_free(&parts);
    json_decref(result);
    return status;
}

int cli_merge(const cli_arguments *arguments, cli_grouping grouping, bool mixes_jobs,
              cli_carbon *carbon) {
    if (arguments->device)
        return cli_usage_error("--device takes one recording; a job's report lists every GPU");
    if (arguments->format & EXPORT_FORMATS)
        return cli_usage_error("folded stacks and traces take one recording");
    int status = cli_output_check(arguments);
    if (status == CLI_EXIT_OK)
        status = cli_carbon_load(carbon, arguments);
    if (status == CLI_EXIT_OK)
        status = merge(arguments, grouping, mixes_jobs, carbon);
    cli_carbon_destroy(carbon);
    return status;
}
