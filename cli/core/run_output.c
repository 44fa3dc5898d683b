#include "core/run_output.h"

#include "analysis/profile_result.h"
#include "analysis/run.h"
#include "analysis/stages.h"
#include "common/arena.h"
#include "core/output.h"
#include "render/result.h"

static cli_choices groupings(void) {
    cli_choices choices = {"WHAT kernel launch", "kernel, launch"};
    FOR_TABLES (id)
        if (table_specs[id].heading && id != TABLE_KERNELS)
            cli_add_choice(&choices, table_specs[id].scope, id == TABLE_COUNT - 1);
    return choices;
}

static const char *parse_grouping(const char *text, void *target) {
    return grouping_named(text, target) ? NULL : groupings().prose;
}

cli_option cli_grouping_option(row_grouping *target) {
    const char *help =
        intern_own(text_format("a row for each %s (default: kernel)", groupings().prose));
    return (cli_option){"by", 0, groupings().value, help, parse_grouping, target};
}

static int output_total(const cli_arguments *arguments, const char *recording,
                        const run_summary *summary) {
    energy_result result = run_result(summary);
    char *failure = recording ? stages_add_from_regions(&result, recording, summary) : NULL;
    int status =
        cli_output(arguments, render_result, &(shown_result){&result, recording, summary, NULL});
    result_destroy(&result);
    return failure ? cli_check(recording_blame(recording, failure)) : status;
}

int cli_output_run(const cli_arguments *arguments, const char *recording,
                   const run_summary *summary, row_grouping grouping,
                   void (*profiled)(const kernel_profile *profile)) {
    cli_arguments plain = *arguments;
    plain.format = arguments->format & EXPORT_FORMATS ? FORMAT_TEXT : arguments->format;
    if (!recording || !*summary->metadata.profile)
        return output_total(&plain, recording, summary);
    kernel_profile profile = profile_open(recording, summary);
    energy_result result = {0};
    if (!recording_has_failed(profile.reader))
        result = profile_result(&profile, grouping);
    int status = CLI_EXIT_OK;
    if (!recording_has_failed(profile.reader))
        status = cli_output(arguments, render_result,
                            &(shown_result){&result, recording, summary, &profile});
    else if (arguments->command->wraps_program) /* it will not run again for its total */
        output_total(&plain, NULL, summary);
    if (profiled && !recording_has_failed(profile.reader))
        profiled(&profile);
    result_destroy(&result);
    int reading = cli_check(recording_blame(recording, profile_close(&profile)));
    return reading == CLI_EXIT_OK ? status : reading;
}
