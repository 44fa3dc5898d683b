#include "carbon/carbon.h"

#include "carbon/countries.h"
#include "carbon/result.h"
#include "common/json.h"
#include "common/text.h"
#include "recording/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void cli_carbon_weigh(cli_carbon *carbon, erg_device_kind kind, double start, double end,
                      double joules) {
    double grams_per_kwh = NAN;
    if (!carbon->failure)
        carbon->failure =
            cli_series_mean(&carbon->series, start, end, &grams_per_kwh, &carbon->last_period);
    cli_weighing *sum = kind == ERG_DEVICE_GPU ? &carbon->gpus : &carbon->cpus;
    sum->joules += joules;
    sum->weighted += joules * grams_per_kwh;
}

/* Takes over `source`. */
static void set_intensity(json_t *metadata, double grams_per_kwh, char *source) {
    json_set_number(metadata, CLI_CARBON_KEY, grams_per_kwh);
    json_set_number(metadata, CLI_CPU_CARBON_KEY, grams_per_kwh);
    json_set_string(metadata, CLI_CARBON_SOURCE_KEY, source);
    free(source);
}

static double mean_intensity(const cli_carbon *carbon, const cli_weighing *sum) {
    if (carbon->failure || !carbon->last_period)
        return NAN;
    return sum->joules > 0 ? sum->weighted / sum->joules : carbon->last_period->grams_per_kwh;
}

static void describe_file(const cli_carbon *carbon, json_t *metadata) {
    const char *place = carbon->hints.place;
    char *when = carbon->series.is_yearly && carbon->last_period
                     ? text_format("%.4s", cli_describe_time(carbon->last_period->start).text)
                     : text_format("weighted by the energy over time");
    set_intensity(metadata, mean_intensity(carbon, &carbon->gpus),
                  text_format("'%s' of %s, %s%s%s%s", carbon->series.heading, carbon->file,
                              carbon->series.assumes_unit ? "taken as g/kWh, " : "",
                              place ? place : "", place ? ", " : "", when));
    free(when);
    json_set_number(metadata, CLI_CPU_CARBON_KEY, mean_intensity(carbon, &carbon->cpus));
    if (carbon->series.assumes_utc)
        json_warn(
            metadata, "carbon_timezone",
            "the times in %s name no zone, and are taken as UTC; --carbon-timezone names theirs",
            carbon->file);
    if (carbon->failure)
        json_warn(metadata, "carbon_gap", "the CO2 is unknown: %s: %s", carbon->file,
                  carbon->failure);
    /* A recording keeps the last number that it was given, so unknown needs a mark of its own. */
    json_set_count(metadata, CLI_CARBON_GAP_KEY, carbon->failure != NULL);
}

static void drop_warnings_about_files(json_t *metadata) {
    json_t *warnings = json_object_get(metadata, "warnings");
    for (size_t i = json_array_size(warnings); i-- > 0;)
        if (strncmp(json_get_string(json_array_get(warnings, i), "code"), "carbon_",
                    strlen("carbon_")) == 0)
            json_array_remove(warnings, i);
    json_object_del(metadata, CLI_CARBON_GAP_KEY);
}

void cli_carbon_describe(const cli_carbon *carbon, json_t *metadata) {
    const cli_country *country = carbon->hints.place ? cli_country_find(carbon->hints.place) : NULL;
    if (carbon->file || country || !isnan(carbon->intensity))
        drop_warnings_about_files(metadata);
    if (carbon->file)
        describe_file(carbon, metadata);
    else if (country)
        set_intensity(metadata, country->grams_per_kwh,
                      text_format("%s, " CLI_COUNTRIES_SOURCE, country->name));
    else if (!isnan(carbon->intensity))
        set_intensity(metadata, carbon->intensity, text_format("given with --carbon-intensity"));
    else if (!json_object_get(metadata, CLI_CARBON_KEY) &&
             !json_object_get(metadata, CLI_CARBON_SOURCE_KEY))
        set_intensity(metadata, 1000 * ERG_DEFAULT_KG_CO2_PER_KWH,
                      text_format("the default, a global average"));
    if (!isnan(carbon->pue))
        json_set_number(metadata, "pue", carbon->pue);
    if (!isnan(carbon->price))
        json_set_number(metadata, "price_per_kwh", carbon->price);
}

/* The clock of a recording stands still in a suspend, while the day goes on. */
typedef struct {
    sqlite3_stmt *rows;
    bool has_row;
    double seconds;
} suspends;

/* Times come in order. */
static double suspended_until(suspends *self, cli_reader *reader, double time) {
    while (self->has_row && !(cli_column_number(self->rows, 0) > time)) {
        self->seconds += fmax(cli_column_number(self->rows, 1), 0);
        self->has_row = cli_reader_next(reader, self->rows);
    }
    return self->seconds;
}

static void weigh_totals(cli_carbon *carbon, cli_reader *reader, const cli_summary *summary) {
    double start = json_get_number(summary->metadata, "start_seconds");
    double stop = json_get_number(summary->metadata, "stop_seconds");
    double to_unix = json_get_number(summary->metadata, "start_unix_seconds") - start;
    if (isnan(to_unix))
        cli_reader_fail(reader, "it does not say when it was made");
    bool *has_totals = xalloc(summary->device_count * sizeof *has_totals);
    suspends slept = {.rows = cli_reader_query(reader, "SELECT start_seconds, value FROM readings "
                                                       "WHERE kind = 6 AND device = 0")};
    slept.has_row = cli_reader_next(reader, slept.rows);
    sqlite3_stmt *rows =
        cli_reader_query(reader, "SELECT device, start_seconds, end_seconds, joules FROM totals");
    for (size_t device;
         cli_reader_next(reader, rows) &&
         cli_column_index(reader, rows, 0, summary->device_count, "device", &device);) {
        double from = cli_column_number(rows, 1), to = cli_column_number(rows, 2);
        erg_device_kind kind = summary->devices[device].identity.kind;
        has_totals[device] = true;
        double lead = to_unix + suspended_until(&slept, reader, to);
        if (cli_reader_check_times(reader, from, to) && kind != ERG_DEVICE_OTHER)
            cli_carbon_weigh(carbon, kind, from + lead, to + lead, cli_column_number(rows, 3));
    }
    sqlite3_finalize(rows);
    sqlite3_finalize(slept.rows);
    for (size_t i = 0; i < summary->device_count && !reader->failure; i++) {
        const cli_device_summary *device = &summary->devices[i];
        if (!has_totals[i] && device->identity.kind != ERG_DEVICE_OTHER)
            cli_carbon_weigh(carbon, device->identity.kind, start + to_unix, stop + to_unix,
                             fmax(device->energy.joules, 0));
    }
    free(has_totals);
}

int cli_carbon_describe_recording(cli_carbon *carbon, const char *path, cli_summary *summary) {
    if (carbon->file) {
        cli_reader reader = cli_reader_open(path);
        carbon->gpus = carbon->cpus = (cli_weighing){0};
        weigh_totals(carbon, &reader, summary);
        char *failure = cli_reader_close(&reader);
        int status = failure           ? cli_fail("cannot read %s: %s", path, failure)
                     : carbon->failure ? cli_fail("%s: %s", carbon->file, carbon->failure)
                                       : CLI_EXIT_OK;
        free(failure);
        if (status != CLI_EXIT_OK)
            return status;
    }
    cli_carbon_describe(carbon, summary->metadata);
    return CLI_EXIT_OK;
}
