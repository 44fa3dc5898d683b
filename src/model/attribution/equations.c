#include "model/attribution/equations.h"

#include "model/statistics.h"

#include <string.h>

/* An equation that misses by more standard deviations than this counts for less. */
static const double outlier = 2.5;
/* The model's own faults repeat with the program's loop, so they do not average out: a source
 * counts as about this many independent equations, within the bounds below. */
static const double independent_equations = 300;
static const double least_redundancy = 2;
static const double most_redundancy = 10;

enum { MOST_BINS = 2048 };

/* One reading: a sample at `end`, or a cell. */
typedef struct {
    int source;
    double start;
    double end;
    double watts;
} observation;

typedef struct {
    ergi_equations *equations;
    const ergi_sweep *sweep;
    const uint8_t *columns;
    const double *values;
    double deviation[ERGI_SOURCES];
    double redundancy[ERGI_SOURCES];
} gathering;

static ergi_response response_of(const gathering *self, int source, double more_lag) {
    const ergi_timeline *timeline = &self->sweep->zones->timeline;
    ergi_response response = source == ERGI_FROM_CELLS ? ergi_timeline_response(timeline)
                                                       : ergi_timeline_sample_response(timeline);
    response.lag = fmax(0, response.lag + self->values[ERGI_COLUMN_LAG + source]) + more_lag;
    return response;
}

/* The watts that the reading shows of 1 W that is drawn from `time` on. */
static double shown_of_step(const gathering *self, const observation *seen, ergi_response response,
                            double time) {
    time += self->values[ERGI_COLUMN_DELAY + seen->source];
    if (seen->source == ERGI_FROM_SAMPLES)
        return 1 - ergi_response_remainder(response, seen->end - time);
    double seconds = ergi_response_seen(response, time, INFINITY, seen->end) -
                     ergi_response_seen(response, time, INFINITY, seen->start);
    return seconds / (seen->end - seen->start);
}

/* The watts that the reading shows of a joule in each of `count` bins. */
static void weigh_bins(const gathering *self, const observation *seen, double more_lag,
                       int64_t first_bin, size_t count, double *weights) {
    ergi_response response = response_of(self, seen->source, more_lag);
    double start = self->sweep->zones->start + (double)first_bin * ERGI_BIN_SECONDS;
    double shown = shown_of_step(self, seen, response, start);
    for (size_t i = 0; i < count; i++) {
        double later =
            shown_of_step(self, seen, response, start + (double)(i + 1) * ERGI_BIN_SECONDS);
        weights[i] = (shown - later) / ERGI_BIN_SECONDS;
        shown = later;
    }
}

/* The equation's coefficients, and how they change per second of delay. False if the work that it
 * shows was not kept. */
static bool fill_row(const gathering *self, const observation *seen, double *row, double *slopes) {
    const ergi_sweep *sweep = self->sweep;
    double origin = sweep->zones->start + self->values[ERGI_COLUMN_DELAY + seen->source];
    double reach = ergi_response_settling(response_of(self, seen->source, 0), 0.0005);
    int64_t first = (int64_t)floor((seen->start - reach - origin) / ERGI_BIN_SECONDS) - 1;
    int64_t last = (int64_t)floor((seen->end - origin) / ERGI_BIN_SECONDS) + 1;
    if (last - first + 2 > MOST_BINS || !ergi_sweep_has_kept(sweep, first, last))
        return false;
    double weights[MOST_BINS] = {0};
    double slower_weights[MOST_BINS] = {0};
    weigh_bins(self, seen, 0, first, (size_t)(last - first + 2), weights);
    weigh_bins(self, seen, ERGI_BIN_SECONDS, first, (size_t)(last - first + 1), slower_weights);
    row[ERGI_COLUMN_IDLE] = 1;
    for (size_t i = ERGI_FIRST_FROM(&sweep->entries, (double)first);
         i < sweep->entries.count && sweep->entries.items[i].bin <= (double)last; i++) {
        const ergi_entry *entry = &sweep->entries.items[i];
        size_t bin = (size_t)((int64_t)entry->bin - first);
        size_t column = self->columns[entry->term];
        double part = entry->seconds / ERGI_BIN_SECONDS;
        row[column] += entry->seconds * weights[bin];
        slopes[column] += part * (weights[bin + 1] - weights[bin]);
        double watts = self->values[column];
        if (entry->term % ERGI_TERMS_PER_KEY == ERGI_OWN) {
            row[ERGI_COLUMN_IDLE] -= entry->seconds * weights[bin];
            slopes[ERGI_COLUMN_IDLE] -= part * (weights[bin + 1] - weights[bin]);
            watts -= self->values[ERGI_COLUMN_IDLE];
        }
        row[ERGI_COLUMN_LAG + seen->source] += watts * part * (slower_weights[bin] - weights[bin]);
    }
    for (size_t c = ERGI_COLUMN_IDLE; c < self->equations->order; c++)
        row[ERGI_COLUMN_DELAY + seen->source] += self->values[c] * slopes[c];
    return true;
}

/* To the lower triangle. */
static void add_outer_product(double *restrict matrix, const double *restrict vector, double weight,
                              size_t order) {
    for (size_t r = 0; r < order; r++) {
        double factor = weight * vector[r];
        for (size_t c = 0; c <= r && factor != 0; c++)
            matrix[r * order + c] += factor * vector[c];
    }
}

static void add_observation(gathering *self, observation seen) {
    const ergi_zones *zones = self->sweep->zones;
    ergi_equations *equations = self->equations;
    ergi_vector row = {0};
    ergi_vector slopes = {0};
    if (!ergi_zones_are_clean(zones, seen.start, seen.end) ||
        !ergi_zones_show_work(zones, &self->sweep->busy, seen.start, seen.end) ||
        !fill_row(self, &seen, row, slopes))
        return;
    double residual = seen.watts;
    for (size_t c = ERGI_COLUMN_IDLE; c < equations->order; c++)
        residual -= row[c] * self->values[c];
    double deviation = self->deviation[seen.source];
    double trust = fmin(1, outlier * deviation / fmax(fabs(residual), deviation));
    double weight = trust / (ergi_square(deviation) * self->redundancy[seen.source]);
    add_outer_product(equations->information, row, weight, equations->order);
    add_outer_product(equations->jitter, slopes,
                      weight * ergi_square(ergi_timing_deviation(&zones->timeline, seen.source)),
                      equations->order);
    for (size_t c = 0; c < equations->order; c++)
        equations->gradient[c] += weight * row[c] * residual;
    ergi_residuals *residuals = &equations->residuals[seen.source];
    residuals->count++;
    residuals->watts += seen.watts;
    residuals->squares += trust * ergi_square(residual);
}

static void set_weights(gathering *self) {
    for (int source = 0; source < ERGI_SOURCES; source++) {
        const ergi_residuals *residuals = &self->equations->residuals[source];
        double count = residuals->count;
        /* No fit is better than the sensor's watt, or than the percent by which power wanders. */
        self->deviation[source] =
            count > 0 ? fmax(sqrt(residuals->squares / count), 1 + 0.01 * residuals->watts / count)
                      : self->sweep->zones->highest_watts / 20;
        self->redundancy[source] =
            fmin(fmax(count / independent_equations, least_redundancy), most_redundancy);
    }
}

void ergi_equations_gather(ergi_equations *equations, const ergi_sweep *sweep,
                           const uint8_t *columns, const double *values) {
    gathering self = {equations, sweep, columns, values, {0}, {0}};
    set_weights(&self);
    size_t order = equations->order;
    memset(equations, 0, sizeof *equations);
    equations->order = order;

    const ergi_timeline *timeline = &sweep->zones->timeline;
    bool has_samples = ergi_timeline_has_quick_samples(timeline);
    for (size_t i = 0; i < timeline->samples.count && has_samples; i++) {
        ergi_point sample = timeline->samples.items[i];
        /* Where the samples' clock is known, those that missed it cannot be placed. */
        if (sample.is_punctual || timeline->model.power_delay_seconds == 0)
            add_observation(
                &self, (observation){ERGI_FROM_SAMPLES, sample.time, sample.time, sample.value});
    }
    for (size_t i = 0; i < sweep->zones->cells.count; i++) {
        const ergi_cell *cell = &sweep->zones->cells.items[i];
        /* NVIDIA's counter adds up samples of its own, so beside these it would only repeat them,
         * at instants that are not known. */
        if (!has_samples || isnan(cell->sampled_joules))
            add_observation(&self, (observation){ERGI_FROM_CELLS, cell->start, cell->end,
                                                 ergi_cell_watts(cell)});
    }
    for (size_t r = 0; r < order; r++) {
        for (size_t c = 0; c < r; c++) {
            equations->information[c * order + r] = equations->information[r * order + c];
            equations->jitter[c * order + r] = equations->jitter[r * order + c];
        }
    }
}
