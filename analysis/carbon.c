#include "analysis/carbon.h"

#include "common/arena.h"
#include "store/carbon/countries.h"
#include "store/contents.h"

#include <math.h>
#include <stdlib.h>

#define JOULES_PER_KWH 3.6e6

carbon_rates carbon_create(void) {
    return (carbon_rates){.intensity = NAN, .pue = NAN, .price = NAN};
}

void carbon_destroy(carbon_rates *carbon) {
    free(carbon->series.periods);
    free(carbon->failure);
}

weighted_energy *carbon_sum_of(carbon_rates *carbon, erg_device_kind kind) {
    return kind == ERG_DEVICE_GPU ? &carbon->gpus : &carbon->cpus;
}

void carbon_add_energy(carbon_rates *carbon, weighted_energy *sum, double start, double end,
                       double joules) {
    double grams_per_kwh = NAN;
    if (!carbon->failure)
        carbon->failure =
            series_mean(&carbon->series, start, end, &grams_per_kwh, &carbon->last_period);
    sum->joules += joules;
    sum->weighted += joules * grams_per_kwh;
}

/* Takes over `source`. */
static void set_intensity(run_metadata *metadata, double grams_per_kwh, char *source) {
    metadata->co2_grams_per_kwh = metadata->cpu_co2_grams_per_kwh = grams_per_kwh;
    metadata->co2_source = intern_own(source);
}

static double mean_intensity(const carbon_rates *carbon, const weighted_energy *sum) {
    if (carbon->failure || !carbon->last_period)
        return NAN;
    return sum->joules > 0 ? sum->weighted / sum->joules : carbon->last_period->grams_per_kwh;
}

static void describe_file(const carbon_rates *carbon, run_metadata *metadata) {
    const char *place = carbon->hints.place;
    char *when = carbon->series.is_yearly && carbon->last_period
                     ? text_format("%s", series_year(carbon->last_period).text)
                     : text_format("weighted by the energy over time");
    set_intensity(metadata, mean_intensity(carbon, &carbon->gpus),
                  text_format("'%s' of %s, %s%s%s", carbon->series.heading, carbon->file,

                              place ? place : "", place ? ", " : "", when));
    free(when);
    metadata->cpu_co2_grams_per_kwh = mean_intensity(carbon, &carbon->cpus);
    if (carbon->failure)
        warnings_add(&metadata->warnings, "carbon_gap", "the CO2 is unknown: %s: %s", carbon->file,
                     carbon->failure);
    /* A recording keeps the last number that it was given, so unknown needs a mark of its own. */
    metadata->co2_has_gap = carbon->failure != NULL;
}

void carbon_describe(const carbon_rates *carbon, run_metadata *metadata) {
    const country_intensity *country =
        carbon->hints.place ? country_find(carbon->hints.place) : NULL;
    if (carbon->file || country || !isnan(carbon->intensity)) {
        metadata->warnings = warnings_without(metadata->warnings, "carbon_");
        metadata->co2_has_gap = -1;
    }
    if (carbon->file)
        describe_file(carbon, metadata);
    else if (country)
        set_intensity(metadata, country->grams_per_kwh,
                      text_format("%s, " COUNTRIES_SOURCE, country->name));
    else if (!isnan(carbon->intensity))
        set_intensity(metadata, carbon->intensity, text_format("given with --carbon-intensity"));
    else if (isnan(metadata->co2_grams_per_kwh) && !*metadata->co2_source)
        set_intensity(metadata, 1000 * ERG_DEFAULT_KG_CO2_PER_KWH,
                      text_format("the default, a global average"));
    if (!isnan(carbon->pue))
        metadata->pue = carbon->pue;
    if (!isnan(carbon->price))
        metadata->price_per_kwh = carbon->price;
}

static void add_totals(carbon_rates *carbon, recording_reader *reader, const run_summary *summary) {
    double start = summary->metadata.start_seconds, stop = summary->metadata.stop_seconds;
    double to_unix = summary->metadata.start_unix_seconds - start, suspended = 0;
    if (isnan(to_unix))
        recording_fail(reader, "it does not say when it was made");
    bool *has_totals = xalloc(summary->device_count * sizeof *has_totals);
    recording_cursor suspends = recording_suspends(reader);
    erg_reading suspend;
    bool has_suspend = next_reading(&suspends, &(size_t){0}, &suspend);
    recording_cursor totals = recording_totals(reader, summary->device_count);
    for (recorded_amount total; next_amount(&totals, &total);) {
        /* The clock of a recording stands still in a suspend, while the day goes on. */
        for (; has_suspend && suspend.start <= total.end;
             has_suspend = next_reading(&suspends, &(size_t){0}, &suspend))
            suspended += fmax(suspend.value, 0);
        erg_device_kind kind = summary->devices[total.device].identity.kind;
        has_totals[total.device] = true;
        if (kind != ERG_DEVICE_OTHER)
            carbon_add_energy(carbon, carbon_sum_of(carbon, kind),
                              total.start + to_unix + suspended, total.end + to_unix + suspended,
                              total.value);
    }
    for (size_t i = 0; i < summary->device_count && !recording_has_failed(reader); i++) {
        const device_summary *device = &summary->devices[i];
        if (!has_totals[i] && device->identity.kind != ERG_DEVICE_OTHER)
            carbon_add_energy(carbon, carbon_sum_of(carbon, device->identity.kind), start + to_unix,
                              stop + to_unix, fmax(device->energy.joules, 0));
    }
    free(has_totals);
}

char *carbon_describe_recording(carbon_rates *carbon, const char *path, run_summary *summary) {
    if (carbon->file) {
        recording_reader *reader = recording_open(path);
        carbon->gpus = carbon->cpus = (weighted_energy){0};
        add_totals(carbon, reader, summary);
        char *failure = recording_blame(path, recording_close(reader));
        if (failure || carbon->failure)
            return failure ? failure : text_format("%s: %s", carbon->file, carbon->failure);
    }
    carbon_describe(carbon, &summary->metadata);
    return NULL;
}

void carbon_fill_row(energy_row *row, const run_metadata *metadata, erg_device_kind kind) {
    bool has_own = kind == ERG_DEVICE_CPU && !isnan(metadata->cpu_co2_grams_per_kwh);
    row->co2_grams_per_kwh = metadata->co2_has_gap > 0 ? NAN
                             : has_own                 ? metadata->cpu_co2_grams_per_kwh
                                                       : metadata->co2_grams_per_kwh;
    row->co2_source = *metadata->co2_source ? metadata->co2_source : "as recorded";
    row->pue = fmax(metadata->pue, 1);
    row->price_per_kwh = metadata->price_per_kwh;
    double joules = row->pue * row->energy.joules;
    row->co2_grams = 1000 * erg_co2_kg(joules, row->co2_grams_per_kwh / 1000);
    row->cost = joules / JOULES_PER_KWH * row->price_per_kwh;
}
