#include "analysis/stages.h"

#include "analysis/profile_tables.h"
#include "analysis/rows.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>

/* The groups of periods that follow the blocks of steady steps. There is work for about a step on
 * either side of those. Fitted as one with the idle time beyond, it would leak into them. */
enum { STARTUP = CYCLE_BLOCKS, STARTUP_EDGE, REST_EDGE, REST, GROUPS };

#define REPEAT_TOLERANCE 0.05

/* Labels that cover all the time leave the estimator no idle time to look at. */
static void take_idle_power(erg_energy *energy, double watts) {
    energy->idle_watts = isnan(energy->joules) ? NAN : watts;
    double dynamic = energy->joules - watts * energy->seconds * energy->coverage;
    energy->dynamic_joules = dynamic < 0 ? 0 : dynamic;
    energy->warnings &= ~(uint32_t)ERG_WARNING_TIME_SHARED;
}

static double mean_step_seconds(const cycle_list *cycles) {
    double seconds = 0;
    for (size_t i = 0; i < cycles->steady.count; i++)
        seconds += cycles->steady.items[i].end - cycles->steady.items[i].start;
    return seconds / (double)cycles->count;
}

/* Unless `in_blocks`, all steady steps are the first block. */
static period_list periods_of(const program_steps *steps, double start, bool in_blocks) {
    const cycle_list *cycles = &steps->cycles;
    const time_period *steady = cycles->steady.items, *end = steady + cycles->steady.count;
    double edge = mean_step_seconds(cycles), settling = fmax(start, cycles->settled - edge);
    period_list periods = {0};
    if (!steps->misses_start) {
        periods_add(&periods, (time_period){start, settling, STARTUP});
        periods_add(&periods, (time_period){settling, cycles->settled, STARTUP_EDGE});
    }
    for (; steady < end; steady++) {
        double until = fmin(steady->end + edge, steady + 1 < end ? steady[1].start : INFINITY);
        size_t block = in_blocks ? steady->group : 0;
        periods_add(&periods, (time_period){steady->start, steady->end, block});
        periods_add(&periods, (time_period){steady->end, until, REST_EDGE});
    }
    return periods;
}

static void measure_groups(const energy_result *result, recording_reader *reader,
                           const run_summary *summary, const program_steps *steps, bool in_blocks,
                           erg_energy groups[GROUPS]) {
    period_list periods = periods_of(steps, summary->metadata.start_seconds, in_blocks);
    for (size_t group = 0; group < GROUPS; group++)
        groups[group] = unknown_energy(0);
    FOR_ROWS (gpu, &result->tables[TABLE_DEVICES]) {
        size_t device =
            (size_t)(summary_find_device(summary, gpu->tags[TAG_DEVICE]) - summary->devices);
        erg_energy *energies = periods_measure(reader, summary, device, &periods, REST);
        for (size_t group = 0; group < GROUPS; group++) {
            take_idle_power(&energies[group], gpu->energy.idle_watts);
            erg_energy_add(&groups[group], &energies[group]);
        }
        free(energies);
    }
    free(periods.items);
}

/* Neighbouring steps are alike in heat and clocks, so single ones would spread too little. */
static double error_from_blocks(const erg_energy *blocks, const cycle_list *cycles, double mean) {
    double squares = 0, count = 0;
    for (size_t i = 0; i < CYCLE_BLOCKS; i++) {
        if (cycles->block_counts[i] == 0)
            continue;
        squares += pow(blocks[i].joules / (double)cycles->block_counts[i] - mean, 2);
        count++;
    }
    return erg_student_t95(count - 1) * sqrt(squares / (count - 1) / count);
}

static energy_row step_row(erg_energy energy, const erg_energy *blocks, const program_steps *steps,
                           double total) {
    const cycle_list *cycles = &steps->cycles;
    double share = energy.joules / total;
    energy_divide(&energy, (double)cycles->count);
    energy.joules_error =
        fmax(energy.joules_error, error_from_blocks(blocks, cycles, energy.joules));
    energy_row row = row_of(energy);
    row.share = share;
    row.count = cycles->count;
    row.repeats = cycles->repeats;
    row.found_in = steps->found_in;
    row.name = name_of_path(steps->label, " > ");
    return row;
}

/* It takes what the others leave, so that the stages add up to the total. */
static erg_energy settle_rest(erg_energy rest, double left_joules) {
    if (!(rest.joules > 0))
        return rest;
    double joules = fmax(0, left_joules);
    rest.joules_error = hypot(rest.joules_error, joules - rest.joules);
    rest.joules = joules;
    rest.mean_watts = joules / rest.seconds;
    rest.peak_watts = fmax(rest.peak_watts, rest.mean_watts);
    take_idle_power(&rest, rest.idle_watts);
    return rest;
}

static void add_stage(energy_result *result, table_id id, erg_energy energy) {
    if (energy.seconds == 0)
        energy.joules = energy.joules_error = 0;
    energy_row row = row_of(energy);
    row.share = energy.joules / result_total(result)->energy.joules;
    table_add(&result->tables[id], &row);
}

void stages_add_to(energy_result *result, recording_reader *reader, const run_summary *summary,
                   const program_steps *steps) {
    const erg_energy *total = &result_total(result)->energy;
    /* With a silent sensor, some steps would count without their energy. */
    if (steps->cycles.count == 0 || !(total->joules > 0) || total->coverage < 1)
        return;
    /* The blocks give only the spread: their sum would have the errors of all their edges. */
    erg_energy groups[GROUPS], blocks[GROUPS];
    measure_groups(result, reader, summary, steps, false, groups);
    measure_groups(result, reader, summary, steps, true, blocks);
    energy_row step = step_row(groups[0], blocks, steps, total->joules);
    if (!(step.energy.joules > 0))
        return;
    if (groups[STARTUP_EDGE].seconds > 0)
        energy_append(&groups[STARTUP], &groups[STARTUP_EDGE]);
    if (groups[REST_EDGE].seconds > 0)
        energy_append(&groups[REST], &groups[REST_EDGE]);
    /* On a shared board, start-up alone can come to more than the steps leave. */
    double beside = total->joules - groups[0].joules;
    if (groups[STARTUP].joules > beside) {
        double part =
            groups[STARTUP].joules / (groups[STARTUP].joules + fmax(0, groups[REST].joules));
        groups[STARTUP] = settle_rest(groups[STARTUP], part * beside);
    }
    if (!steps->misses_start)
        add_stage(result, TABLE_STARTUP, groups[STARTUP]);
    table_add(&result->tables[TABLE_STEP], &step);
    const energy_row *startup = result_row(result, TABLE_STARTUP);
    double left = total->joules * (1 - step.share - (startup ? startup->share : 0));
    add_stage(result, TABLE_REST, settle_rest(groups[REST], left));
}

char *stages_add_from_regions(energy_result *result, const char *path, const run_summary *summary) {
    if (summary->regions.count == 0)
        return NULL;
    recording_reader *reader = recording_open(path);
    program_steps steps = steps_find(reader, summary, NULL, 0);
    stages_add_to(result, reader, summary, &steps);
    free(steps.cycles.steady.items);
    return recording_close(reader);
}

bool repeats_match(int64_t a, int64_t b) {
    return a > 0 && b > 0 && fabs((double)(a - b)) <= fmax(1, REPEAT_TOLERANCE * (double)a);
}

bool stages_match(const energy_result *a, const energy_result *b) {
    const energy_row *first = result_row(a, TABLE_STEP), *second = result_row(b, TABLE_STEP);
    return first && second && repeats_match(first->repeats, second->repeats);
}
