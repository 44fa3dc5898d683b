#include "commands.h"
#include "common/json.h"
#include "compare/compare.h"

#include <math.h>
#include <string.h>

static bool is_per_launch(const json_t *result) {
    return json_object_get(result, "batch_launches") != NULL;
}

static int write_comparison(const cli_arguments *arguments, json_t *const results[2],
                            double max_increase) {
    if (is_per_launch(results[0]) != is_per_launch(results[1]))
        return cli_fail("one result is of a launch and the other of a whole program");
    json_t *comparison = cli_compare_results(results, arguments->operands, max_increase);
    bool is_regression = json_is_true(json_object_get(comparison, "regression"));
    int status = cli_output_write(arguments, &cli_compare_views, comparison);
    if (is_regression && arguments->output)
        cli_note("the energy rose by more than %g%%, and by more than the noise",
                 100 * max_increase);
    return is_regression ? CLI_EXIT_FAILURE : status;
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
    json_t *results[] = {cli_load_result(arguments.operands[0]),
                         cli_load_result(arguments.operands[1])};
    status = results[0] && results[1] ? write_comparison(&arguments, results, max_increase)
                                      : CLI_EXIT_FAILURE;
    json_decref(results[0]);
    json_decref(results[1]);
    return status;
}

const cli_command cli_compare_command = {
    .name = "compare",
    .summary = "the ratio of two results, and a gate for regressions",
    .usage = "[OPTIONS] A B",
    .details =
        "Gives B's energy over A's, with its uncertainty. Each is a recording, or the JSON result\n"
        "of `run`, `profile` or `bench`. Only results of `--runs N` tell how much runs vary.\n",
    .more_formats = FORMAT_MARKDOWN,
    .refuses_device = true,
    .run = compare,
};
