#include "analysis/tuning.h"
#include "commands.h"
#include "core/devices.h"
#include "core/interrupt.h"
#include "core/output.h"
#include "render/terminal.h"
#include "render/tuning.h"
#include "tune/problem.h"
#include "tune/program.h"

static bool show_progress(erg_tune_stage stage, size_t done, size_t total, void *user) {
    static const char *const activities[ERG_TUNE_STAGE_COUNT] = {
        "Compiling, checking and timing", "Reading power briefly", "Reading power",
        "Reading power for longer", "Measuring the finalists"};
    (void)user;
    if (total)
        terminal_progress("%s: %zu of %zu", activities[stage], done, total);
    else
        terminal_progress("Running the reference configuration");
    return !cli_was_interrupted();
}

static int report(const cli_tune_request *request, const tuning_space *space, erg_device *device,
                  const erg_tuning *tuning, double seconds) {
    erg_device_identity identity = cli_identity_of(device);
    tuning_result result = tuning_of_kernel(space, &identity, tuning);
    result.wall_seconds = seconds;
    erg_tune_summary summary = ERG_INIT(erg_tune_summary);
    erg_tuning_get_summary(tuning, &summary);
    bool is_out_of_time =
        request->options.max_seconds > 0 && seconds >= request->options.max_seconds;
    bool lacks_output = summary.idle_count > 0 && summary.reference < 0;
    if (cli_output(&request->common, render_tuning, &result) != CLI_EXIT_OK || !result.complete)
        return CLI_EXIT_FAILURE;
    if (result.winner && result.reference_index >= 0)
        return CLI_EXIT_OK;
    if (is_out_of_time)
        return cli_fail("no configuration was measured within --max-time");
    if (lacks_output)
        return cli_fail(
            "no configuration gives an output by which work can be told from none: fill "
            "the inputs with other values, or give what the kernel writes as --out; "
            "--allow-no-output tunes it unchecked");
    return cli_fail("no configuration %sworks",
                    request->problem.reference ? "that fits --reference " : "");
}

static int search(cli_tune_request *request, const cli_tune_problem *loaded) {
    double start = erg_now();

    erg_device *device = NULL;
    erg_tuning *tuning = NULL;
    if (cli_device_select(request->common.device, &device) != ERG_OK)
        return cli_library_failure();
    request->options.progress = show_progress;
    cli_catch_interrupts();
    erg_status searched = erg_tune(device, &loaded->problem, &request->options, &tuning);
    int status;
    if (searched == ERG_OK) {
        tuning_space space = {&loaded->problem, loaded->has_strings, &request->options};
        status = report(request, &space, device, tuning, erg_now() - start);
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
    cli_tune_problem loaded;
    int status = cli_tune_request_read(argc, argv, &request);
    if (status == CLI_EXIT_OK && request.is_program)
        return cli_tune_program(&request);
    if (status == CLI_EXIT_OK)
        status = cli_tune_problem_load(&request, &loaded);
    return status ? status : search(&request, &loaded);
}

const cli_command cli_tune_command = {
    .name = "tune",
    .summary = "the configuration of a kernel or a program that uses least",
    .usage = "[OPTIONS] [@OPTIONS_FILE] FILE | -- PROGRAM [ARGUMENTS...]",
    .details =
        "Tries the values of a kernel's macros and block size, checks each output, and races\n"
        "the rest. FILE ends in .cu or .cl, or is a T1 problem in .json. Arguments are written as\n"
        "for `gpuerg bench`.\n"
        "\n"
        "  gpuerg tune scale.cu -p BLOCK=32:1024:x2 -p ITEMS=1,2,4 -c 'BLOCK*ITEMS <= 2048' \\\n"
        "      --size 16777216 --block BLOCK --tile 'BLOCK*ITEMS' --out 'f32[16M]' -a 'f32[16M]'\n"
        "\n"
        "A program is run briefly with each value in place of {NAME}, and judged by the energy of\n"
        "its steady step, per unit of --work.\n"
        "\n"
        "  gpuerg tune -p BATCH=8,16,32 -- python train.py --batch {BATCH}\n"
        "\n"
        "EXPR, X, Y, Z and the bytes of local[...] are expressions of the parameters, with C's\n"
        "operators and Python's.\n"
        "An OPTIONS_FILE has one option and its value on each line, without quotes.\n"
        "`gpuerg report` merges the --json results of shards.\n",
    .more_formats = FORMAT_HTML | FORMAT_T4,
    .run = tune,
};
