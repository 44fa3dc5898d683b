/* From samples of a GPU's counters to each key's rates, and from those to its power. */
#include "base/array.h"
#include "base/error.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>

static const erg_cause causes[ERG_COUNTERS] = {
    [ERG_COUNTER_TENSOR_CYCLES] = ERG_CAUSE_TENSOR,
    [ERG_COUNTER_INSTRUCTIONS] = ERG_CAUSE_ARITHMETIC,
    [ERG_COUNTER_L1_WAVEFRONTS] = ERG_CAUSE_ON_CHIP_MEMORY,
    [ERG_COUNTER_L2_SECTORS] = ERG_CAUSE_ON_CHIP_MEMORY,
    [ERG_COUNTER_DRAM_READ_BYTES] = ERG_CAUSE_DRAM,
    [ERG_COUNTER_DRAM_WRITTEN_BYTES] = ERG_CAUSE_DRAM,
};

/* Standard deviations in watts, beside that of the costs. */
static const double least_deviation = 8;
/* For a key that is in no sample without other keys. */
static const double mixed_deviation = 80;

/* A round takes a step for each overlap. */
enum { MOST_ROUNDS = 300, MOST_STEPS = 1 << 24, MOST_OVERLAPS = 1 << 20 };

typedef struct {
    uint32_t sample;
    uint32_t key;
    double seconds;
} overlap;

typedef ERGI_ARRAY(overlap) overlaps;

typedef struct {
    double sums[ERG_COUNTERS];
} per_counter;

static erg_status find_overlaps(overlaps *found, const erg_counted_run *run) {
    size_t first = 0;
    for (const erg_keyed_work *work = run->work; work < run->work + run->work_count; work++) {
        if (work->key >= run->key_count)
            return ERGI_INVALID("key %zu is not below %zu", work->key, run->key_count);
        while (first < run->sample_count && run->samples[first].end <= work->start)
            first++;
        for (size_t i = first; i < run->sample_count && run->samples[i].start < work->end; i++) {
            const erg_channel_counts *sample = &run->samples[i];
            overlap part = {(uint32_t)i, (uint32_t)work->key,
                            fmin(work->end, sample->end) - fmax(work->start, sample->start)};
            if (found->count == MOST_OVERLAPS)
                return ERG_OK;
            if (part.seconds > 0 && !ERGI_PUSH(found, part))
                return ERGI_OUT_OF_MEMORY();
        }
    }
    return ERG_OK;
}

/* One step of expectation maximisation: each sample's counts go to the work in it, in the ratio
 * that the rates so far predict. So work shorter than a sample is told from its neighbours as its
 * place in the samples changes. The clock also runs in the gaps, and is shared by time alone. */
static void improve_rates(const erg_counted_run *run, const overlaps *all, per_counter *predicted,
                          per_counter *given, erg_activity *keys) {
    const overlap *end = all->items + all->count;
    for (const overlap *part = all->items; part < end; part++)
        predicted[part->sample] = given[part->key] = (per_counter){{0}};
    for (const overlap *part = all->items; part < end; part++) {
        for (int c = 0; c < ERG_COUNTERS; c++)
            predicted[part->sample].sums[c] += part->seconds * keys[part->key].rates[c];
    }
    for (const overlap *part = all->items; part < end; part++) {
        const erg_channel_counts *sample = &run->samples[part->sample];
        for (int c = 0; c < ERG_COUNTERS; c++) {
            double whole = predicted[part->sample].sums[c];
            double share = c == ERG_COUNTER_CYCLES ? 1 / (sample->end - sample->start)
                           : whole > 0             ? keys[part->key].rates[c] / whole
                                                   : 0;
            given[part->key].sums[c] += share * part->seconds * sample->counts[c];
        }
    }
    for (const overlap *part = all->items; part < end; part++)
        for (int c = 0; c < ERG_COUNTERS; c++)
            keys[part->key].rates[c] = round(given[part->key].sums[c] / keys[part->key].seconds);
}

/* `busy` and `mixed` are scratch, for the samples and for the keys. */
static void find_powers(const overlaps *all, const erg_count_costs *costs, per_counter *busy,
                        per_counter *mixed, erg_activity *keys) {
    const overlap *end = all->items + all->count;
    for (const overlap *part = all->items; part < end; part++)
        busy[part->sample] = mixed[part->key] = (per_counter){{0}};
    for (const overlap *part = all->items; part < end; part++)
        busy[part->sample].sums[0] += part->seconds;
    for (const overlap *part = all->items; part < end; part++)
        mixed[part->key].sums[0] +=
            part->seconds * (1 - part->seconds / busy[part->sample].sums[0]);
    for (const overlap *part = all->items; part < end; part++) {
        erg_activity *key = &keys[part->key];
        if (key->deviation > 0)
            continue;
        double watts = 0;
        for (int c = 0; c < ERG_COUNTERS; c++) {
            key->watts[causes[c]] += costs->joules[c] * key->rates[c];
            watts += costs->joules[c] * key->rates[c];
        }
        key->deviation = hypot(hypot(least_deviation, costs->deviation * watts),
                               mixed_deviation * mixed[part->key].sums[0] / key->seconds);
    }
}

erg_status erg_counts_divide(const erg_counted_run *run, erg_activity *keys) {
    ERGI_REQUIRE(run);
    ERGI_REQUIRE(keys);
    overlaps all = {0};
    per_counter *samples = calloc(run->sample_count + 1, sizeof *samples);
    per_counter *given = calloc(run->key_count + 1, sizeof *given);
    erg_status status = samples && given ? find_overlaps(&all, run) : ERGI_OUT_OF_MEMORY();
    if (status == ERG_OK && all.count > 0) {
        for (size_t i = 0; i < all.count; i++) {
            erg_activity *key = &keys[all.items[i].key];
            key->seconds += all.items[i].seconds;
            for (int c = 0; c < ERG_COUNTERS; c++)
                key->rates[c] = 1;
        }
        for (size_t i = 0; i < MOST_ROUNDS && i * all.count < MOST_STEPS; i++)
            improve_rates(run, &all, samples, given, keys);
        if (run->costs.deviation > 0)
            find_powers(&all, &run->costs, samples, given, keys);
    }
    free(all.items);
    free(samples);
    free(given);
    return status;
}
