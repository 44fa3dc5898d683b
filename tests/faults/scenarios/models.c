/* What needs no device, and so has to give exactly the same figures whenever it gives any. */
#include "scenario.h"

#include <gpuerg_private.h>

/* Long enough for the ledger to fold. */
enum { SECONDS = 8, TICKS_PER_SECOND = 10, SAMPLES_PER_TICK = 5 };

static const erg_sensor_model model = {.size = sizeof model,
                                       .has_counter = true,
                                       .has_history = true,
                                       .counter_period_seconds = 0.1,
                                       .counter_lag_seconds = 0.001,
                                       .power_period_seconds = 0.02,
                                       .power_lag_seconds = 0.001,
                                       .power_delay_seconds = 0.001,
                                       .power_limit_watts = 700};

/* The board draws 100 W, and 300 W in the second half of each second. */
static double joules_until(double time) {
    return 100 * time + 200 * (floor(time) / 2 + fmax(fmod(time, 1) - 0.5, 0));
}

static size_t make_readings(const erg_reading **made) {
    static erg_reading readings[2 * SECONDS * TICKS_PER_SECOND * SAMPLES_PER_TICK];
    size_t count = 0;
    for (int i = 0; i < SECONDS * TICKS_PER_SECOND * SAMPLES_PER_TICK; i++) {
        double time = (i + 0.5) / (TICKS_PER_SECOND * SAMPLES_PER_TICK);
        double tick = floor(time * TICKS_PER_SECOND) / TICKS_PER_SECOND;
        readings[count++] =
            (erg_reading){ERG_READING_POWER, time, time, fmod(time, 1) < 0.5 ? 100 : 300};
        readings[count++] = (erg_reading){ERG_READING_COUNTER, time, time, joules_until(tick)};
    }
    *made = readings;
    return count;
}

#define ENERGY_FACTS(energy)                                                                       \
    do {                                                                                           \
        FACT((energy).joules);                                                                     \
        FACT((energy).joules_error);                                                               \
        FACT((energy).dynamic_joules);                                                             \
        FACT((energy).warnings);                                                                   \
    } while (0)

static bool feed(erg_analysis *analysis, size_t *whole) {
    const erg_reading *readings;
    size_t count = make_readings(&readings);
    bool is_fed = OK(erg_analysis_add_span(analysis, NULL, 0.3, SECONDS - 0.7, whole)) &&
                  OK(erg_analysis_add_replay(analysis, 3.6, 3.8));
    for (int second = 0; is_fed && second < SECONDS - 1; second++)
        is_fed = OK(erg_analysis_add_span(analysis, "first", second + 0.5, second + 0.55, NULL)) &&
                 OK(erg_analysis_add_span(analysis, "rest", second + 0.55, second + 1, NULL));
    return is_fed && OK(erg_analysis_add_readings(analysis, readings, count));
}

void analysis_scenario(void) {
    erg_analysis *analysis = NULL;
    size_t whole, labels;
    bool is_fed = OK(erg_analysis_create(&model, &analysis)) && feed(analysis, &whole);
    /* A question that failed can be asked again. */
    for (int i = 0; is_fed && i < 2; i++) {
        erg_energy span = ERG_INIT(erg_energy), label = ERG_INIT(erg_energy);
        if (OK(erg_analysis_span_energy(analysis, whole, &span)))
            ENERGY_FACTS(span);
        if (OK(erg_analysis_label_energy(analysis, "first", &label, NULL)))
            ENERGY_FACTS(label);
        if (OK(erg_analysis_label_list(analysis, NULL, 0, &labels)))
            FACT(labels);
    }
    erg_analysis_destroy(analysis);
    erg_energy part = ERG_INIT(erg_energy), sum = ERG_INIT(erg_energy);
    if (OK(erg_energy_from_power(2, (double[]){100, 300}, 2, NULL, &part)) &&
        OK(erg_energy_add(&sum, &part)))
        ENERGY_FACTS(sum);
    FACT(erg_student_t95(2));
}

/* Each load spends 100 W on one counter. */
static bool learn_costs(erg_count_costs *costs) {
    enum { LOADS = 2 * (ERG_COUNTERS - 1) };
    erg_counted_load loads[LOADS] = {0};
    for (int i = 0; i < LOADS; i++) {
        loads[i].rates[1 + i / 2] = 1e11;
        loads[i].watts = 100;
    }
    return OK(erg_costs_fit(loads, LOADS, costs)) && OK(erg_costs_store("board", costs)) &&
           OK(erg_costs_load("board", costs));
}

static bool expect_from_counts(erg_attribution *attribution) {
    erg_channel_counts sample = {.start = 0.5, .end = 0.6, .counts = {2e8, 2e10}};
    erg_counted_run run = {&sample, 1, &(erg_keyed_work){0, 0.5, 0.8}, 1, .key_count = 1};
    erg_activity activity = {0};
    return learn_costs(&run.costs) && OK(erg_counts_divide(&run, &activity)) &&
           OK(erg_attribution_expect(attribution, 0, &activity)) &&
           OK(erg_attribution_set_size(attribution, 1, (erg_launch_size){64, 128}, "sm_90"));
}

static bool add_work(erg_attribution *attribution, size_t accounts[2]) {
    const erg_reading *readings;
    size_t count = make_readings(&readings), untraced;
    erg_replay replay = {sizeof replay, 3.4, 4.1, 1, 3.6, 4, 40, 0.01};
    bool is_added = OK(erg_attribution_add_readings(attribution, readings, count)) &&
                    OK(erg_attribution_add_replay(attribution, &replay)) &&
                    expect_from_counts(attribution) &&
                    OK(erg_attribution_add_account(attribution, 0, &accounts[0])) &&
                    OK(erg_attribution_add_account(attribution, 1, &accounts[1])) &&
                    OK(erg_attribution_remember(attribution, 2, 100, 0.01)) &&
                    OK(erg_attribution_add_account(attribution, 3, &untraced)) &&
                    OK(erg_attribution_mark_mixed(attribution, untraced));
    for (int second = 0; is_added && second < SECONDS - 1; second++)
        is_added =
            second == 3 ||
            (OK(erg_attribution_add_work(attribution, accounts[0], second + 0.5, second + 0.8)) &&
             OK(erg_attribution_add_work(attribution, accounts[1], second + 0.7, second + 1)));
    return is_added;
}

void attribution_scenario(void) {
    const double start = 0.3, end = SECONDS - 0.7;
    erg_energy total = {.size = sizeof total,
                        .joules = joules_until(end) - joules_until(start),
                        .joules_error = 1,
                        .seconds = end - start,
                        .idle_watts = 100,
                        .coverage = 1,
                        .method = ERG_METHOD_COUNTER};
    erg_energy work = ERG_INIT(erg_energy), share = ERG_INIT(erg_energy);
    erg_attribution_result result = {.size = sizeof result, .work = &work};
    erg_attribution *attribution = NULL;
    size_t accounts[2];
    double replay_watts;
    if (OK(erg_attribution_create(&model, start, end, &attribution)) &&
        add_work(attribution, accounts)) {
        for (int i = 0; i < 2 && !OK(erg_attribution_solve(attribution, &total, &result)); i++)
            continue;
        if (OK(erg_attribution_energy(attribution, accounts, 1, &share))) {
            ENERGY_FACTS(work);
            ENERGY_FACTS(share);
        }
        if (OK(erg_attribution_replay_power(attribution, 1, &replay_watts)))
            FACT(replay_watts);
    }
    erg_attribution_destroy(attribution);
}

static void calculate(const erg_listed_kernel *kernel) {
    erg_gpu_spec spec = ERG_INIT(erg_gpu_spec);
    erg_kernel_demand demand = {
        .size = sizeof demand, .threads_per_block = 256, .registers = kernel->registers};
    erg_occupancy occupancy = ERG_INIT(erg_occupancy);
    erg_occupancy_advice advice = ERG_INIT(erg_occupancy_advice);
    erg_best_block best = ERG_INIT(erg_best_block);
    erg_memory_traffic traffic = {sizeof traffic, 3e12, 5e-7, 1e5, 8, 1};
    double bandwidth;
    if (OK(erg_gpu_spec_find(kernel->architecture, &spec)) &&
        OK(erg_occupancy_compute(&spec, &demand, &occupancy)) &&
        OK(erg_occupancy_advise(&spec, &demand, ERG_LIMITER_REGISTERS, &advice)) &&
        OK(erg_occupancy_best_block(&spec, &demand, &best)) &&
        OK(erg_bandwidth_latency_hiding(&traffic, &bandwidth))) {
        FACT(occupancy.blocks_per_unit);
        TEXT_FACT(advice.text);
        FACT(best.threads_per_block);
    }
}

void occupancy_scenario(void) {
    static const char log[] = "ptxas info    : Compiling entry function 'work' for 'sm_90'\n"
                              "ptxas info    : Used 33 registers, used 2 barriers\n";
    erg_listing *listing = NULL;
    erg_listed_kernel kernel = ERG_INIT(erg_listed_kernel);
    if (OK(erg_listing_parse(log, strlen(log), &listing)) &&
        OK(erg_listing_get_kernel(listing, 0, &kernel))) {
        FACT(erg_listing_kernel_has_name(listing, 0, kernel.name));
        TEXT_FACT(kernel.name);
        calculate(&kernel);
    }
    erg_listing_destroy(listing);
}
