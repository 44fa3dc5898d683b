#include "render/result_text.h"

#include "common/arena.h"
#include "render/benchmark_text.h"
#include "render/causes.h"
#include "render/energy.h"
#include "render/findings.h"
#include "render/row_text.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

enum { SHOWN_COMMAND_BYTES = 200, SHOWN_FAILURES = 5, SHOWN_FINDINGS = 3, SHOWN_NEIGHBOURS = 6 };

#define JOULES_PER_WATT_HOUR 3600.0

static void print_time(FILE *stream, const energy_result *result) {
    int64_t signal_number = result->metadata.signal;
    fprintf(stream, "  Time:        %s",
            spell_quantity(result_total(result)->energy.seconds, "s").text);
    if (signal_number > 0 && signal_number <= INT_MAX)
        fprintf(stream, ", ended by signal %d (%s)", (int)signal_number,
                strsignal((int)signal_number));
    else if (result->metadata.exit_code > 0)
        fprintf(stream, ", exit status %" PRId64, result->metadata.exit_code);
    fputc('\n', stream);
}

static void print_runs(FILE *stream, const row_table *runs, const energy_row *mean) {
    if (runs->count < 2)
        return;
    fprintf(stream, "  Runs:        %zu, and the figures are their mean", runs->count);
    double least = NAN, most = NAN;
    FOR_ROWS (run, runs) {
        least = fmin(least, run->energy.joules);
        most = fmax(most, run->energy.joules);
    }
    if (!isnan(mean->energy.joules)) {
        fprintf(stream, "; it is known to ± %s, and the ± above is one run's measuring error\n",
                spell_quantity(mean->joules_mean_error, "J").text);
        fprintf(stream, "  Spread:      σ %s (%s beyond the measuring error), %s … %s",
                spell_quantity(mean->joules_deviation, "J").text,
                spell_quantity(mean->joules_own_deviation, "J").text,
                spell_quantity(least, "J").text, spell_quantity(most, "J").text);
    }
    fputc('\n', stream);
}

static void print_energy(FILE *stream, const char *heading, const erg_energy *energy) {
    fprintf(stream, "  %-13s", heading);
    terminal_print(stream, STYLE_GREEN, "%s", spell_energy(energy).text);
    if (!isnan(energy->joules))
        fprintf(stream, " (%s)", spell_quantity(energy->joules / JOULES_PER_WATT_HOUR, "Wh").text);
    if (!isnan(energy->dynamic_joules))
        fprintf(stream, ", %s above idle", spell_quantity(energy->dynamic_joules, "J").text);
    fputc('\n', stream);
}

static void print_carbon(FILE *stream, const energy_row *total) {
    const char *pue = total->pue > 1 ? intern_own(text_format(" and a PUE of %g", total->pue)) : "";
    bool is_known = !isnan(total->co2_grams);
    fprintf(stream, "  CO2:         %s", spell_quantity(total->co2_grams, "g").text);
    if (is_known)
        fprintf(stream, " of operational CO2, at %.4g g/kWh", total->co2_grams_per_kwh);
    terminal_print(stream, STYLE_DIM, " (%s)", total->co2_source);
    fprintf(stream, "%s\n", is_known ? pue : "");
    double cost = total->cost;
    if (!isnan(cost))
        fprintf(stream, "  Cost:        %.*f, at %g per kWh%s\n",
                cost > 0 && cost < 1 ? 2 - (int)floor(log10(cost)) : 2, cost, total->price_per_kwh,
                pue);
}

static void print_neighbours(FILE *stream, text_list all, const erg_energy *total) {
    if (energy_is_shared(total))
        fprintf(stream, "  Whole board: %s\n", spell_quantity(total->board_joules, "J").text);
    if (all.count == 0)
        return;
    text_list shown = {all.items, all.count < SHOWN_NEIGHBOURS ? all.count : SHOWN_NEIGHBOURS};
    fprintf(stream, "  Neighbours:  %s%s\n", intern_own(text_harmless(spell_texts(shown, ", "))),
            shown.count < all.count ? " and more, which JSON includes" : "");
}

static void print_headline(FILE *stream, const energy_result *result) {
    const energy_row *total = result_total(result), *cpu = result_row(result, TABLE_CPU);
    const row_table *devices = &result->tables[TABLE_DEVICES];
    const char *command = intern_own(text_harmless(spell_texts(result->metadata.command, " ")));
    terminal_print(stream, STYLE_BOLD, "Energy%s%s%s%s\n", *command ? " of " : "",
                   intern_own(text_cut_short(command, SHOWN_COMMAND_BYTES)),
                   *result->unit ? " per " : "", result->unit);
    print_energy(stream, "GPU energy:", &total->energy);
    if (*spell_per_unit(total))
        fprintf(stream, "  Per unit:    %s\n", spell_per_unit(total));
    print_runs(stream, &result->tables[TABLE_RUNS], total);
    print_neighbours(stream, result->metadata.neighbours, &total->energy);
    print_time(stream, result);
    if (!isnan(total->energy.joules)) {
        fprintf(stream, "  Power:       %s\n", spell_power(&total->energy).text);
        if (*total->co2_source)
            print_carbon(stream, total);
        fputs("  Method:      ", stream);
        render_method_of(stream, total, total->sensor);
    }
    if (devices->count == 1 && !(result->shape & IN_JOB))
        terminal_print(stream, STYLE_PLAIN, "  Device:      %s (%s)\n", devices->rows->name,
                       row_short_id(devices->rows));
    if (cpu)
        print_energy(stream, "CPU, apart:", &cpu->energy);
}

static void print_stage(FILE *stream, const char *heading, const energy_row *stage) {
    if (stage && stage->energy.seconds > 0)
        fprintf(stream, "  %-13s%s (%s) in %s\n", heading, spell_energy(&stage->energy).text,
                spell_percent(stage->share, 1).text,
                spell_quantity(stage->energy.seconds, "s").text);
}

static void print_stages(FILE *stream, const energy_result *result) {
    const energy_row *step = result_row(result, TABLE_STEP);
    if (!step)
        return;
    fputs("\n  Step:        ", stream);
    terminal_print(stream, STYLE_GREEN, "%s", spell_energy(&step->energy).text);
    fprintf(stream, " in %s", spell_quantity(step->energy.seconds, "s").text);
    if (step->calls >= 0)
        fprintf(stream, ", %s of it in %" PRId64 " launches",
                spell_quantity(step->kernel_joules, "J").text, step->calls);
    fprintf(stream, "\n  Steady:      %" PRId64 " of %" PRId64 " steps (%s)", step->count,
            step->repeats, spell_percent(step->share, 1).text);
    if (*step->name)
        fprintf(stream, ", each from one '%s' to the next",
                intern_own(text_harmless(spell_row_name(step))));
    fputc('\n', stream);
    print_stage(stream, "Start-up:", result_row(result, TABLE_STARTUP));
    print_stage(stream, "Rest:", result_row(result, TABLE_REST));
}

static void print_imbalance(FILE *stream, const char *heading, const imbalance_facts *found) {
    if (!found)
        return;
    const char *id = *found->pci ? found->pci : found->unique_id;
    terminal_print(stream, STYLE_PLAIN, "  %-13s%s to %s; %s%s%s used %.1f%% more than the mean\n",
                   heading, spell_quantity(found->min_joules, "J").text,
                   spell_quantity(found->max_joules, "J").text, id, *id ? " on " : "", found->host,
                   100 * found->above_mean);
}

static void print_count(FILE *stream, const char *before, size_t count, const char *noun) {
    fprintf(stream, "%s%zu %s%s", before, count, noun, count == 1 ? "" : "s");
}

static void print_job(FILE *stream, const energy_result *result) {
    terminal_print(stream, STYLE_PLAIN, "  Job:         %s", result->metadata.job);
    print_count(stream, *result->metadata.job ? ", " : "", result->job.ranks.count, "rank");
    print_count(stream, " on ", result->tables[TABLE_NODES].count, "node");
    print_count(stream, " with ", result->tables[TABLE_DEVICES].count, "GPU");
    if (!result->job.complete)
        terminal_print(stream, STYLE_YELLOW, "; incomplete");
    fputc('\n', stream);
    if (result->job.imbalance) {
        print_imbalance(stream, "Per node:", result->job.imbalance->nodes);
        print_imbalance(stream, "Per GPU:", result->job.imbalance->gpus);
    }
    render_table(stream, result, TABLE_NODES);
}

/* Of the kernels with the most energy. */
static void print_replay_failures(FILE *stream, const row_table *kernels) {
    size_t count = 0;
    FOR_ROWS (row, kernels) {
        if (!*row->replay_failure || count++ >= SHOWN_FAILURES)
            continue;
        const char *line = intern_own(text_format("%s%s: %s", spell_row_name(row),
                                                  row->replayed_share > 0 ? ", in part" : "",
                                                  row->replay_failure));
        fprintf(stream, "  %-12s %s\n", count == 1 ? "No replay:" : "",
                intern_own(text_harmless(line)));
    }
    if (count > SHOWN_FAILURES)
        fprintf(stream, "  %-12s and %zu more, which JSON includes\n", "", count - SHOWN_FAILURES);
}

static void print_balance(FILE *stream, const energy_result *result) {
    const energy_row *work = result_row(result, TABLE_WORK), *idle = result_row(result, TABLE_IDLE);
    const energy_row *replay = result_row(result, TABLE_REPLAY), *total = result_total(result);
    if (!work || !idle || isnan(total->energy.joules))
        return;
    fprintf(stream, "\n  Work:        %s (%s) in %s, %s of it above the idle power of %s\n",
            spell_energy(&work->energy).text, spell_percent(work->share, 1).text,
            spell_quantity(work->energy.seconds, "s").text,
            spell_quantity(work->energy.dynamic_joules, "J").text,
            spell_quantity(work->energy.idle_watts, "W").text);
    fprintf(stream, "  Idle:        %s (%s)", spell_energy(&idle->energy).text,
            spell_percent(idle->share, 1).text);
    if (!isnan(idle->energy.seconds))
        fprintf(stream, " in %s", spell_quantity(idle->energy.seconds, "s").text);
    fputs(" with nothing running\n", stream);
    render_causes(stream, total);
    if (total->sampling_joules_error > 0)
        fprintf(stream, "  Sampling:    the counters' own %s ± %s are left out\n",
                spell_quantity(total->sampling_joules, "J").text,
                spell_quantity(total->sampling_joules_error, "J").text);
    if (total->traced_share < 1)
        fprintf(stream, "  Traced:      %s of the time; Work includes the rest, as (untraced)\n",
                spell_percent(total->traced_share, 1).text);
    if (replay)
        fprintf(stream,
                "  Replay:      measured %s of the work's time; its own %s and %s are left out\n",
                spell_percent(replay->replayed_share, 0).text,
                spell_quantity(replay->energy.joules, "J").text,
                spell_quantity(replay->energy.seconds, "s").text);
    if (replay && replay->remembered_share > 0)
        fprintf(stream,
                "  Remembered:  %s of the work's time has loops of earlier runs; --replay-afresh "
                "repeats them\n",
                spell_percent(replay->remembered_share, 0).text);
    print_replay_failures(stream, &result->tables[TABLE_KERNELS]);
    if (isnan(total->closure))
        fputs("  Closure:     unknown: no work was measured on its own\n", stream);
    else
        fprintf(stream,
                "  Closure:     %s: the parts over the measured energy, before any scaling\n",
                spell_percent(total->closure, 1).text);
}

void render_result_text(FILE *stream, const energy_result *result) {
    if (result->shape & IN_BENCHMARK) {
        render_benchmark_text(stream, result);
        return;
    }
    print_headline(stream, result);
    print_stages(stream, result);
    if (result->shape & IN_JOB)
        print_job(stream, result);
    if (result->shape & IN_JOB || result->tables[TABLE_DEVICES].count > 1)
        render_table(stream, result, TABLE_DEVICES);
    render_table(stream, result, TABLE_UNUSED_DEVICES);
    render_table(stream, result, TABLE_REGIONS);
    row_grouping grouping = DEFAULT_GROUPING;
    grouping_named(result->grouping, &grouping);
    if (grouping.table == TABLE_KERNELS)
        render_hottest(stream, result);
    if (grouping.table != TABLE_REGIONS)
        render_table(stream, result, grouping.table);
    print_balance(stream, result);
    render_findings(stream, result, SHOWN_FINDINGS);
}
