#include "model/tuning/race.h"

#include "model/statistics.h"

#include <math.h>

/* A board warms, and meets its power limit, over more time than these stages take. A single launch
 * also carries the cost of launching, which a loop hides. */
static const struct {
    double time, energy, seconds;
} allowances[ERG_TUNE_STAGE_COUNT] = {[ERG_TUNE_STAGE_TIMED] = {0.1, 0, 1e-5},
                                      [ERG_TUNE_STAGE_GLANCE] = {0.03, 0.05, 0},
                                      [ERG_TUNE_STAGE_SHORT] = {0.02, 0.03, 0},
                                      [ERG_TUNE_STAGE_LONG] = {0.01, 0.02, 0}};

/* This much of the first allowance is for a loop that is slower than single launches. Of 208
 * kernels on an H200, none looped more than 3% faster. */
static const double only_slower = 0.07;

/* Once this many have been read, none is taken to draw less than that share of the least of them.
 * One with a value that was read fewer than twice may still draw as little as idle. */
enum { TELLING_READINGS = 16, TELLING_READINGS_OF_VALUE = 2 };
static const double least_watts_share = 0.9;
enum { MOST_PARAMETERS = 64, COUNTED_LEVELS = 64 };

/* On an H100, holding a load of 780 W to 700 W makes it 4.6% slower. */
static const double throttling_exponent = 0.42, at_limit = 0.995;

/* What the others are held against. */
typedef struct {
    double least_watts;
    double least_watts_read;
    size_t readings;
    /* In a longer list of values, neighbours count as one. */
    uint32_t readings_of[MOST_PARAMETERS][COUNTED_LEVELS];
    int coarseness[MOST_PARAMETERS];
    double score;         /* that some configuration surely reaches */
    double seconds;       /* likewise */
    double least_seconds; /* that any might reach */
} standard;

erg_tune_entry ergi_race_blank_entry(void) {
    erg_tune_entry entry = {0};
    for (int i = 0; i < ERG_TUNE_STAGE_COUNT; i++)
        entry.figures[i] = (erg_tune_figures){NAN, NAN, NAN, NAN};
    return entry;
}

double ergi_race_score(erg_tune_objective objective, const erg_tune_figures *figures,
                       double *error) {
    if (objective == ERG_TUNE_OBJECTIVE_ENERGY_DELAY) {
        /* Added, since the energy's error holds the time's. */
        *error =
            figures->joules_error * figures->seconds + figures->joules * figures->seconds_error;
        return figures->joules * figures->seconds;
    }
    *error = objective == ERG_TUNE_OBJECTIVE_TIME ? figures->seconds_error : figures->joules_error;
    return objective == ERG_TUNE_OBJECTIVE_TIME ? figures->seconds : figures->joules;
}

erg_tune_figures ergi_race_allow(erg_tune_stage stage, erg_tune_figures figures) {
    figures.seconds_error += allowances[stage].time * figures.seconds + allowances[stage].seconds;
    figures.joules_error += allowances[stage].energy * figures.joules;
    return figures;
}

erg_tune_figures ergi_race_sustain(erg_tune_figures figures, double limit_watts,
                                   double earlier_watts) {
    double excess = figures.joules / figures.seconds / limit_watts;
    if (!(excess > 1 || (earlier_watts > at_limit * limit_watts && excess > 0)))
        return figures;
    double seconds = figures.seconds * pow(excess, throttling_exponent);
    /* Work that waits for memory is slowed less. */
    double error = fabs(seconds - figures.seconds) / 2;
    return (erg_tune_figures){seconds, figures.seconds_error + error, seconds * limit_watts,
                              figures.joules_error + error * limit_watts};
}

static double least_watts_of(const ergi_race *race, const standard *bar, size_t index) {
    bool is_known = race->levels && bar->readings >= TELLING_READINGS;
    for (size_t i = 0; is_known && i < race->parameter_count; i++)
        is_known = bar->readings_of[i][ergi_race_levels(race, index)[i] >> bar->coarseness[i]] >=
                   TELLING_READINGS_OF_VALUE;
    return is_known ? fmax(bar->least_watts, least_watts_share * bar->least_watts_read)
                    : bar->least_watts;
}

static void count_reading(const ergi_race *race, size_t index, standard *bar) {
    bar->readings++;
    for (size_t i = 0; race->levels && i < race->parameter_count; i++)
        bar->readings_of[i][ergi_race_levels(race, index)[i] >> bar->coarseness[i]]++;
}

static double least_seconds(const erg_tune_entry *entry) {
    const erg_tune_figures *figures = ergi_race_latest(entry);
    double one_sided = entry->stage == ERG_TUNE_STAGE_TIMED ? only_slower * figures->seconds : 0;
    return fmax(0, figures->seconds - fmax(0, figures->seconds_error - one_sided));
}

/* Without a power reading, a configuration is given the least power that any can draw. */
static double least_score(const ergi_race *race, const standard *bar, const erg_tune_entry *entry) {
    double error;
    double score = ergi_race_score(race->objective, ergi_race_latest(entry), &error);
    if (!isnan(score - error))
        return score - error;
    double seconds = least_seconds(entry);
    double watts = least_watts_of(race, bar, (size_t)(entry - race->entries));
    erg_tune_figures best_case = {.seconds = seconds, .joules = seconds * watts};
    return ergi_race_score(race->objective, &best_case, &error);
}

static standard find_standard(const ergi_race *race) {
    standard bar = {.least_watts_read = INFINITY,
                    .score = INFINITY,
                    .seconds = INFINITY,
                    .least_seconds = INFINITY};
    const erg_tune_entry *end = race->entries + race->count;
    for (const erg_tune_entry *entry = race->entries; entry < end; entry++) {
        if (entry->outcome != ERG_TUNE_OUTCOME_VALID)
            continue;
        bar.least_seconds = fmin(bar.least_seconds, least_seconds(entry));
        for (size_t i = 0; race->levels && i < race->parameter_count; i++)
            while (ergi_race_levels(race, (size_t)(entry - race->entries))[i] >>
                   bar.coarseness[i] >= COUNTED_LEVELS)
                bar.coarseness[i]++;
    }
    for (const erg_tune_entry *entry = race->entries; entry < end; entry++) {
        /* Single launches promise nothing: a loop may be throttled. */
        if (entry->outcome != ERG_TUNE_OUTCOME_VALID || entry->stage == ERG_TUNE_STAGE_TIMED)
            continue;
        const erg_tune_figures *figures = ergi_race_latest(entry);
        double error, score = ergi_race_score(race->objective, figures, &error);
        double most_seconds = figures->seconds + figures->seconds_error;
        bar.seconds = fmin(bar.seconds, most_seconds);
        bar.least_watts_read = fmin(bar.least_watts_read, figures->joules / figures->seconds);
        if (!isnan(figures->joules))
            count_reading(race, (size_t)(entry - race->entries), &bar);
        if (race->objective != ERG_TUNE_OBJECTIVE_ENERGY_WITHIN ||
            most_seconds <= (1 + race->slowdown) * bar.least_seconds)
            bar.score = fmin(bar.score, score + error);
    }
    bar.least_watts = fmin(race->least_watts, bar.least_watts_read);
    return bar;
}

double ergi_race_least_watts(const ergi_race *race) {
    standard bar = find_standard(race);
    return race->levels && bar.readings >= TELLING_READINGS
               ? fmax(bar.least_watts, least_watts_share * bar.least_watts_read)
               : bar.least_watts;
}

ergi_race_norms ergi_race_find_norms(const ergi_race *race) {
    ergi_summary watts = {0};
    double seconds = INFINITY;
    for (size_t i = 0; i < race->count; i++) {
        if (race->entries[i].outcome != ERG_TUNE_OUTCOME_VALID)
            continue;
        const erg_tune_figures *figures = ergi_race_latest(&race->entries[i]);
        seconds = fmin(seconds, figures->seconds);
        if (!isnan(figures->joules))
            ergi_summary_add(&watts, figures->joules / figures->seconds);
    }
    return (ergi_race_norms){watts.count ? watts.mean : 1, seconds};
}

double ergi_race_estimate(const ergi_race *race, const ergi_race_norms *norms, size_t index) {
    if (race->entries[index].outcome != ERG_TUNE_OUTCOME_VALID)
        return NAN;
    erg_tune_figures figures = *ergi_race_latest(&race->entries[index]);
    figures.joules = isnan(figures.joules) ? figures.seconds * norms->watts : figures.joules;
    double error, score = ergi_race_score(race->objective, &figures, &error);
    if (race->objective == ERG_TUNE_OBJECTIVE_ENERGY_WITHIN)
        score *= fmax(1, figures.seconds / ((1 + race->slowdown) * norms->seconds));
    return score;
}

static bool contends(const ergi_race *race, const standard *bar, const erg_tune_entry *entry) {
    if (entry->outcome != ERG_TUNE_OUTCOME_VALID)
        return false;
    if (race->objective == ERG_TUNE_OBJECTIVE_ENERGY_WITHIN) {
        if (least_seconds(entry) <= bar->seconds)
            return true; /* it may be the fastest, which sets the limit */
        if (least_seconds(entry) > (1 + race->slowdown) * bar->seconds)
            return false;
    }
    return least_score(race, bar, entry) <= bar->score;
}

static double seconds_of(const ergi_race *race, size_t index) {
    return ergi_race_latest(&race->entries[index])->seconds;
}

static int64_t fastest_contender(const ergi_race *race, const standard *bar, erg_tune_stage from,
                                 erg_tune_stage to, size_t *count) {
    int64_t fastest = -1;
    *count = 0;
    for (size_t i = 0; i < race->count; i++) {
        const erg_tune_entry *entry = &race->entries[i];
        if (entry->stage < from || entry->stage > to || !contends(race, bar, entry))
            continue;
        ++*count;
        if (fastest < 0 || seconds_of(race, i) < seconds_of(race, (size_t)fastest))
            fastest = (int64_t)i;
    }
    return fastest;
}

int64_t ergi_race_next_to_read(const ergi_race *race, size_t *left) {
    standard bar = find_standard(race);
    return fastest_contender(race, &bar, ERG_TUNE_STAGE_TIMED, ERG_TUNE_STAGE_TIMED, left);
}

/* The estimate, at the best pace that was seen: a stall of the host should not cost a place. The
 * power's error plays no part, since it only tells how the samples happened to fall. */
static double promise(const ergi_race *race, const standard *bar, size_t index) {
    const erg_tune_entry *entry = &race->entries[index];
    const erg_tune_figures *figures = ergi_race_latest(entry);
    if (isnan(figures->joules))
        return least_score(race, bar, entry);
    double error, pace = least_seconds(entry) / figures->seconds;
    erg_tune_figures hoped = {.seconds = least_seconds(entry), .joules = figures->joules * pace};
    return ergi_race_score(race->objective, &hoped, &error);
}

static bool is_ahead(const ergi_race *race, const standard *bar, double limit, size_t a, size_t b) {
    if (fmax(seconds_of(race, a), seconds_of(race, b)) > limit)
        return seconds_of(race, a) < seconds_of(race, b);
    return promise(race, bar, a) < promise(race, bar, b);
}

size_t ergi_race_select(const ergi_race *race, erg_tune_stage stage, size_t most, size_t *chosen) {
    standard bar = find_standard(race);
    size_t count;
    int64_t fastest = fastest_contender(race, &bar, stage - 1, ERG_TUNE_STAGE_FINAL, &count);
    if (fastest < 0)
        return 0;
    bool has_limit = race->objective == ERG_TUNE_OBJECTIVE_ENERGY_WITHIN;
    double limit = has_limit ? (1 + race->slowdown) * seconds_of(race, (size_t)fastest) : INFINITY;
    count = 0;
    for (size_t i = 0; i < race->count; i++) {
        if (race->entries[i].stage + 1 < stage || !contends(race, &bar, &race->entries[i]))
            continue;
        size_t place = count;
        for (; place > 0 && is_ahead(race, &bar, limit, i, chosen[place - 1]); place--)
            chosen[place] = chosen[place - 1];
        chosen[place] = i;
        count += count < most;
    }
    bool lacks_fastest = has_limit;
    for (size_t i = 0; i < count; i++)
        lacks_fastest &= chosen[i] != (size_t)fastest;
    if (lacks_fastest)
        chosen[count++] = (size_t)fastest;
    return count;
}

static double pooled_error(const ergi_summary *values, double squared_errors) {
    double count = (double)values->count;
    double scatter = count > 1 ? ERGI_Z95 * ergi_summary_deviation(values) / sqrt(count) : 0;
    return hypot(sqrt(squared_errors) / count, scatter);
}

erg_tune_figures erg_tune_pool(const erg_tune_figures *visits, size_t count) {
    ergi_summary seconds = {0}, joules = {0};
    double seconds_errors = 0, joules_errors = 0;
    for (const erg_tune_figures *visit = visits; visit < visits + count; visit++) {
        ergi_summary_add(&seconds, visit->seconds);
        seconds_errors += ergi_square(visit->seconds_error);
        if (isnan(visit->joules + visit->joules_error))
            continue;
        ergi_summary_add(&joules, visit->joules);
        joules_errors += ergi_square(visit->joules_error);
    }
    return (erg_tune_figures){seconds.mean, pooled_error(&seconds, seconds_errors),
                              joules.count ? joules.mean : NAN,
                              joules.count ? pooled_error(&joules, joules_errors) : NAN};
}
