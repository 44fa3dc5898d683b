#include "core/carbon_options.h"

#include "common/limits.h"
#include "common/text.h"
#include "core/destination.h"
#include "core/input.h"
#include "store/carbon/countries.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static const char *parse_pue(const char *text, void *target) {
    return cli_parse_number(text, target) || *(double *)target < 1 ? "a ratio, 1 or more" : NULL;
}

static const char *parse_order(const char *text, void *target) {
    cli_date_order order = strcasecmp(text, "dmy") == 0   ? CLI_DAY_FIRST
                           : strcasecmp(text, "mdy") == 0 ? CLI_MONTH_FIRST
                                                          : CLI_ORDER_UNKNOWN;
    *(cli_date_order *)target = order;
    return order ? NULL : "dmy or mdy";
}

/* The C library takes a zone that it does not know for UTC. */
static const char *parse_zone(const char *text, void *target) {
    const char *folder = getenv("TZDIR");
    char *path = text_format("%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", text);
    bool is_known = strcmp(text, "UTC") == 0 || file_starts_with(path, "TZif", strlen("TZif"));
    free(path);
    *(const char **)target = text;
    return is_known ? NULL : "UTC, or a zone of the tzdata package such as Europe/Paris";
}

cli_option cli_carbon_option(carbon_rates *carbon, size_t index) {
    const cli_option options[] = {
        {"carbon-intensity", 0, "G", "grams of CO2 per kWh (default: as recorded, or 500)",
         cli_parse_number, &carbon->intensity},
        {"country", 0, "CODE", "take that country's intensity, or its rows of the file",
         cli_parse_string, &carbon->hints.place},
        {"carbon-file", 0, "FILE", "a CSV of intensity over time, or by country and year",
         cli_parse_string, &carbon->file},
        {"carbon-column", 0, "TEXT", "part of the heading of that file's intensity",
         cli_parse_string, &carbon->hints.column},
        {"carbon-dates", 0, "ORDER", "dmy or mdy, for its dates such as 01/02/2024", parse_order,
         &carbon->hints.order},
        {"carbon-timezone", 0, "ZONE", "such as Europe/Paris, for its times without a zone",
         parse_zone, &carbon->zone},
        {"pue", 0, "RATIO", "the facility's energy over its computers', for CO2 and cost",
         parse_pue, &carbon->pue},
        {"price", 0, "PRICE", "of a kWh, in any currency", cli_parse_number, &carbon->price}};
    return options[index];
}

static double local_to_utc(double seconds) {
    struct tm fields;
    gmtime_r(&(time_t){(time_t)seconds}, &fields);
    fields.tm_isdst = -1;
    return (double)mktime(&fields);
}

/* No thread runs yet, and the program gets its own TZ back. */
static char *parse_in_zone(carbon_rates *carbon, char *text, size_t bytes) {
    if (!carbon->zone)
        return cli_parse_carbon_file(text, bytes, &carbon->hints, &carbon->series);
    const char *inherited = getenv("TZ");
    char *saved = inherited ? text_format("%s", inherited) : NULL;
    carbon->hints.to_utc = local_to_utc;
    if (setenv("TZ", carbon->zone, true) != 0)
        out_of_memory();
    char *failure = cli_parse_carbon_file(text, bytes, &carbon->hints, &carbon->series);
    if ((saved ? setenv("TZ", saved, true) : unsetenv("TZ")) != 0)
        out_of_memory();
    tzset();
    free(saved);
    return failure;
}

static int load_file(carbon_rates *carbon, bool is_for_now) {
    size_t bytes;
    char *text = cli_read_file(carbon->file, LIMIT_FILE_MEBIBYTES, &bytes);
    if (!text)
        return is_for_now ? CLI_EXIT_WRAPPER_FAILURE : CLI_EXIT_FAILURE;
    carbon->failure = parse_in_zone(carbon, text, bytes);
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
    if (carbon->hints.column || carbon->hints.order || carbon->zone)
        return cli_usage_error(
            "--carbon-column, --carbon-dates and --carbon-timezone need --carbon-file");
    if (!country || cli_country_find(country))
        return CLI_EXIT_OK;
    char *codes = cli_country_codes();
    int status =
        cli_usage_error("there is no figure for the country '%s', so give --carbon-intensity or "
                        "--carbon-file; there are figures for %s",
                        country, codes);
    free(codes);
    return status;
}
