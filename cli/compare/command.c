#include "commands.h"
#include "compare/compare.h"
#include "core/result.h"

#include <math.h>
#include <string.h>

/* A bare 3 could mean 3% or 300%. */
static const char *parse_increase(const char *text, void *target) {
    static const cli_unit units[] = {{"", 1}, {"%", 0.01}, {0}};
    double value = *(double *)target = cli_parse_quantity(text, units);
    return value >= 0 && (value < 1 || strchr(text, '%')) ? NULL : "a share such as 3% or 0.03";
}

static bool is_per_launch(const json_t *result) {
    return json_object_get(result, "batch_launches") != NULL;
}

static int write_comparison(const cli_arguments *arguments, json_t *const results[2],
                            double max_increase) {
    if (is_per_launch(results[0]) != is_per_launch(results[1]))
        return cli_fail("one result is of a launch and the other of a whole program");
    json_t *comparison = cli_compare_results(results, arguments->operands, max_increase);
    bool is_regression = json_is_true(json_object_get(comparison, "regression"));
    int status = cli_output_write(
        arguments,
        arguments->format == CLI_FORMAT_MARKDOWN ? &cli_compare_markdown_views : &cli_compare_views,
        comparison);
    if (is_regression && arguments->output)
        cli_note("the energy rose by more than %g%%, and by more than the noise",
                 100 * max_increase);
    return is_regression ? CLI_EXIT_FAILURE : status;
}

static int compare(int argc, char **argv) {
    double max_increase = NAN;
    const cli_option options[] = {
        {"max-increase", 0, "SHARE",
         "exit 1 if the energy rose by more than this, such as 3%, and the noise", parse_increase,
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
    .shows_markdown = true,
    .run = compare,
};
