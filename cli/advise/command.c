#include "advise/proof.h"
#include "analysis/load.h"
#include "commands.h"
#include "common/file.h"
#include "core/output.h"
#include "render/findings.h"
#include "run/trial.h"

static int write_advice(const cli_arguments *arguments, const energy_result *result) {
    const char *path = arguments->operands[0];
    if (!file_is_database(path))
        return cli_fail("%s is a saved result; `gpuerg profile --record FILE` makes a recording",
                        path);
    if (result->tables[TABLE_KERNELS].count == 0)
        return cli_fail("%s has no kernels; `gpuerg profile --record FILE` records them", path);
    if (!(result_total(result)->energy.joules > 0))
        return cli_fail("%s has no energy; `gpuerg report` says why", path);
    return cli_output(arguments, render_advice, result);
}

static int advise(int argc, char **argv) {
    bool tries = false;
    cli_trial_options trials = {0};
    const cli_option options[] = {
        {"try", 0, NULL, "run a program with each change that needs no edit, and measure it",
         cli_parse_flag, &tries},
        cli_steady_time_option(&trials),
        cli_keep_option(&trials),
        {0}};
    cli_arguments arguments = cli_parse_arguments(&cli_advise_command, options, argc, argv);
    if (tries && (arguments.operand_count == 0 || file_is_database(arguments.operands[0])))
        return cli_usage_error(
            "--try runs a program, as in `gpuerg advise --try -- python train.py`");
    if (!tries && arguments.operand_count != 1)
        return cli_usage_error("give one recording, made by `gpuerg profile --record FILE`; or "
                               "--try, -- and a program");
    if (!tries && (trials.steady_seconds > 0 || trials.kept))
        return cli_usage_error("--steady-time and --keep go with --try");
    if (arguments.device)
        return cli_usage_error("--device does not apply; the findings cover the program's GPUs");
    int status = cli_output_check(&arguments);
    if (status != CLI_EXIT_OK)
        return status;
    if (tries)
        return cli_prove_findings(&arguments, trials);
    energy_result result;
    status = cli_check(result_load(arguments.operands[0], &result));
    if (status == CLI_EXIT_OK)
        status = write_advice(&arguments, &result);
    result_destroy(&result);
    return status;
}

const cli_command cli_advise_command = {
    .name = "advise",
    .summary = "where a profiled program wastes energy, and what to change",
    .usage = "[OPTIONS] FILE | --try -- PROGRAM [ARGUMENTS...]",
    .details =
        "Lists findings in a recording of `gpuerg profile`, largest expected saving first.\n"
        "No joule is promised twice.\n"
        "\n"
        "With --try, runs a PyTorch program several times, briefly, with each change that needs\n"
        "no edit. Reports the measured saving, any change in the loss, and the lines to add.\n",
    .refuses_device = true,
    .run = advise,
};
