#include "commands.h"
#include "common/json.h"
#include "core/devices.h"
#include "core/interrupt.h"
#include "render/terminal.h"
#include "tune/result.h"

static bool show_progress(erg_tune_stage stage, size_t done, size_t total, void *user) {
    static const char *const activities[ERG_TUNE_STAGE_COUNT] = {
        "Compiling, checking and timing", "Glancing at power", "Reading power",
        "Reading power for longer", "Measuring the finalists"};
    (void)user;
    if (total)
        terminal_progress("%s: %zu of %zu", activities[stage], done, total);
    else
        terminal_progress("Running the reference configuration");
    return !cli_was_interrupted();
}

static int report(const cli_tune_request *request, json_t *result) {
    bool is_complete = json_is_true(json_object_get(result, "complete"));
    bool has_winner = json_is_object(json_object_get(result, "winner"));
    bool has_reference = json_get_count(result, "reference_index") >= 0;
    int status = cli_output_write(&request->common, &cli_tune_views, result);
    if (status != CLI_EXIT_OK || !is_complete)
        return CLI_EXIT_FAILURE;
    if (!has_reference && request->problem.reference)
        return cli_fail("no configuration that fits --reference works");
    return has_winner ? CLI_EXIT_OK : cli_fail("no configuration works");
}

static int search(cli_tune_request *request) {
    double start = erg_now();

    erg_device *device = NULL;
    erg_tuning *tuning = NULL;
    if (cli_device_select(request->common.device, &device) != ERG_OK)
        return cli_library_failure();
    request->options.progress = show_progress;
    cli_catch_interrupts();
    erg_status searched = erg_tune(device, &request->problem, &request->options, &tuning);
    int status;
    if (searched == ERG_OK) {
        json_t *result = cli_tune_result(request, device, tuning);
        json_set_number(result, "wall_seconds", erg_now() - start);
        status = report(request, result);
    } else {
        status = searched == ERG_ERROR_INVALID_ARGUMENT ? cli_usage_error("%s", erg_last_error())
                                                        : cli_library_failure();
        cli_suggest_devices(&request->program, device);
    }
    erg_tuning_destroy(tuning);
    erg_device_release(device);
    return status;
}

static int tune(int argc, char **argv) {
    cli_tune_request request;
    erg_program_source source = {0};
    int status = cli_tune_request_read(argc, argv, &request);
    if (status == CLI_EXIT_OK)
        status = cli_source_read(request.program.file, &request.program.compiler, &source);
    request.problem.source = &source;
    if (status == CLI_EXIT_OK)
        status = search(&request);
    cli_source_free(&source);
    cli_tune_request_free(&request);
    return status;
}

const cli_command cli_tune_command = {
    .name = "tune",
    .summary = "the configuration of a kernel that uses least",
    .usage = "[OPTIONS] [@OPTIONS_FILE] FILE",
    .details =
        "Tries the values of a kernel's macros and block size, checks each output, and races\n"
        "the rest. FILE ends in .cu or .cl. Arguments are written as for `gpuerg bench`.\n"
        "\n"
        "  gpuerg tune scale.cu -p BLOCK=32:1024:x2 -p ITEMS=1,2,4 -c 'BLOCK*ITEMS <= 2048' \\\n"
        "      --size 16777216 --block BLOCK --tile 'BLOCK*ITEMS' --out 'f32[16M]' -a 'f32[16M]'\n"
        "\n"
        "EXPR, X, Y, Z and the bytes of local[...] are C expressions of the parameters.\n"
        "An OPTIONS_FILE has one option and its value on each line, without quotes.\n"
        "`gpuerg report` merges the --json results of shards.\n",
    .more_formats = FORMAT_HTML,
    .run = tune,
};
