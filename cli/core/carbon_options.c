#include "core/carbon_options.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"
#include "core/destination.h"
#include "store/carbon/countries.h"
#include "store/carbon/headings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static const char *parse_pue(const char *text, void *target) {
    return cli_parse_number(text, target) || *(double *)target < 1 ? "a ratio, 1 or more" : NULL;
}

static const char *parse_order(const char *text, void *target) {
    date_order order = strcasecmp(text, "dmy") == 0   ? DAY_FIRST
                       : strcasecmp(text, "mdy") == 0 ? MONTH_FIRST
                                                      : ORDER_UNKNOWN;
    *(date_order *)target = order;
    return order ? NULL : "dmy or mdy";
}

static const char *parse_zone(const char *text, void *target) {
    *(const char **)target = text;
    return zone_is_known(text) ? NULL : "UTC, or a zone of the tzdata package such as Europe/Paris";
}

static const char *parse_unit(const char *text, void *target) {
    *(double *)target = unit_factor(text);
    return *(double *)target > 0 ? NULL : "g, kg, t or lb per kWh, MWh, GWh or MJ, such as lb/MWh";
}

cli_option cli_carbon_options(carbon_rates *carbon) {
    const cli_option options[] = {
        {"carbon-intensity", 0, "G", "grams of CO2 per kWh (default: as recorded, or 500)",
         cli_parse_number, &carbon->intensity},
        {"country", 0, "CODE", "take that country's intensity, or its rows of the file",
         cli_parse_string, &carbon->hints.place},
        {"carbon-file", 0, "FILE", "a CSV of intensity over time, or by country and year",
         cli_parse_string, &carbon->file},
        {"carbon-column", 0, "TEXT", "part of the heading of that file's intensity",
         cli_parse_string, &carbon->hints.column},
        {"carbon-unit", 0, "UNIT", "such as g/kWh or lb/MWh, if that file names none", parse_unit,
         &carbon->hints.factor},
        {"carbon-dates", 0, "ORDER dmy mdy", "dmy or mdy, for its dates such as 01/02/2024",
         parse_order, &carbon->hints.order},
        {"carbon-timezone", 0, "ZONE", "such as Europe/Paris, for its times without a zone",
         parse_zone, &carbon->hints.zone},
        {"pue", 0, "RATIO", "the facility's energy over its computers', for CO2 and cost",
         parse_pue, &carbon->pue},
        {"price", 0, "PRICE", "of a kWh, in any currency", cli_parse_number, &carbon->price},
        {0}};
    return cli_option_group(options);
}

static int load_file(carbon_rates *carbon, bool is_for_now) {
    char *text;
    size_t bytes;
    int status = cli_check(file_read_text(carbon->file, LIMIT_FILE_MEBIBYTES, &text, &bytes));
    if (status != CLI_EXIT_OK)
        return status;
    carbon->failure = carbon_table_parse(text, bytes, &carbon->hints, &carbon->series);
    free(text);
    if (carbon->failure)
        return cli_fail("%s: %s", carbon->file, carbon->failure);
    double now = (double)time(NULL);
    if (is_for_now)
        carbon_add_energy(carbon, &carbon->gpus, now, now, 0);
    if (carbon->failure)
        return cli_fail("%s: %s\nTo use figures that are published later, run with --record FILE, "
                        "and give them to `gpuerg report`.",
                        carbon->file, carbon->failure);
    return CLI_EXIT_OK;
}

int cli_carbon_load(carbon_rates *carbon, const cli_arguments *arguments) {
    const char *country = carbon->hints.place;
    if (!isnan(carbon->intensity) && (country || carbon->file))
        return cli_usage_error("give --carbon-intensity or --%s, not both",
                               carbon->file ? "carbon-file" : "country");
    if (carbon->file && arguments->output && cli_is_same_file(arguments->output, carbon->file))
        return cli_fail("will not write the result over '%s': it is also an input", carbon->file);
    if (carbon->file)
        return load_file(carbon, arguments->command->wraps_program);
    if (carbon->hints.column || carbon->hints.order || carbon->hints.zone ||
        carbon->hints.factor > 0)
        return cli_usage_error("--carbon-column, --carbon-unit, --carbon-dates and "
                               "--carbon-timezone need --carbon-file");
    if (!country || country_find(country))
        return CLI_EXIT_OK;
    char *codes = country_codes();
    int status =
        cli_usage_error("there is no figure for the country '%s', so give --carbon-intensity or "
                        "--carbon-file; there are figures for %s",
                        country, codes);
    free(codes);
    return status;
}
