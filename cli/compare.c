#include "analysis/load.h"
#include "commands.h"
#include "core/output.h"
#include "render/comparison.h"

#include <math.h>

static int write_comparison(const cli_arguments *arguments, const energy_result results[2],
                            double max_increase) {
    result_comparison comparison;
    int status = cli_check(compare_results(results, (const char *const *)arguments->operands,
                                           max_increase, &comparison));
    if (status != CLI_EXIT_OK)
        return status;
    status = cli_output(arguments, render_comparison, &comparison);
    if (comparison.verdict == GATE_OFF || comparison.verdict == GATE_PASSED)
        return status;
    if (arguments->output || arguments->format != FORMAT_TEXT)
        cli_note("%s", spell_verdict(&comparison));
    return CLI_EXIT_FAILURE;
}

static int compare(int argc, char **argv) {
    double max_increase = NAN;
    const cli_option options[] = {
        {"max-increase", 0, "SHARE",
         "exit 1 if the energy rose by more than this, such as 3%, and the noise", cli_parse_share,
         &max_increase},
        {0}};
    cli_arguments arguments = cli_parse_arguments(&cli_compare_command, options, argc, argv);
    if (arguments.operand_count != 2)
        return cli_usage_error("give two results or recordings, the baseline first");
    if (arguments.device)
        return cli_usage_error(
            "--device does not apply; `gpuerg report --device` gives one GPU's result");
    int status = cli_output_check(&arguments);
    if (status != CLI_EXIT_OK)
        return status;
    energy_result results[2];
    for (int side = 0; side < 2; side++)
        status |= cli_check(result_load(arguments.operands[side], &results[side]));
    if (status == CLI_EXIT_OK)
        status = write_comparison(&arguments, results, max_increase);
    result_destroy(&results[0]);
    result_destroy(&results[1]);
    return status;
}

const cli_command cli_compare_command = {
    .name = "compare",
    .summary = "the ratio of two results, and a gate for regressions",
    .usage = "[OPTIONS] A B",
    .details =
        "Gives B's energy over A's, with its uncertainty. Each is a recording, or the JSON result\n"
        "of `run`, `profile` or `bench`. Only results of `--runs N` tell how much runs vary.\n"
        "The gate passes only runs that succeeded, are whole and cover the same GPUs.\n",
    .more_formats = FORMAT_MARKDOWN,
    .refuses_device = true,
    .run = compare,
};
