/* A guided search of two configurations, and the same again from its journal. */
#include "scenario.h"

#include "fakes/board/board.h"

#include <gpuerg_private.h>

#include <time.h>

static void expect_configurations(const erg_tuning *tuning, size_t count) {
    erg_tune_configuration found = ERG_INIT(erg_tune_configuration);
    for (size_t i = 0; i < count && OK(erg_tuning_get_configuration(tuning, i, &found)); i++) {
        const erg_tune_entry *entry = &found.entry;
        const erg_tune_figures *figures = &entry->figures[entry->stage];
        double watts = figures->joules / figures->seconds;
        if (entry->outcome != ERG_TUNE_OUTCOME_VALID) {
            printf("error configuration %zu: %.200s\n", i, erg_tune_outcome_name(entry->outcome));
            EXPECT(entry->outcome != ERG_TUNE_OUTCOME_WRONG_OUTPUT);
            continue;
        }
        EXPECT(figures->seconds >= 0.99 * fake_board_number(0, "kernel_seconds", 0));
        int64_t winner;
        OK(erg_tune_rank(ERG_TUNE_OBJECTIVE_TIME, 0, &found.entry, 1, &winner));
        erg_tune_summary summary = ERG_INIT(erg_tune_summary);
        if (OK(erg_tuning_get_summary(tuning, &summary)) && !isnan(watts) &&
            !(summary.warnings & (ERG_WARNING_MODELLED | ERG_WARNING_SENSOR_GAP)))
            EXPECT(fabs(watts / fake_board_number(0, "idle", 0) - 1) < 0.05);
    }
}

static bool search(erg_device *device, double max_seconds) {
    static const int zeros[WORDS];
    static const int64_t threads[] = {32, 64, 128};
    const erg_tune_argument arguments[] = {
        {.role = ERG_TUNE_ROLE_BUFFER, .element_bytes = 4, .bytes = sizeof zeros, .data = zeros},
        {.role = ERG_TUNE_ROLE_SCALAR, .bytes = sizeof(int), .data = zeros}};
    erg_program_source source = {
        .size = sizeof source, .language = ERG_LANGUAGE_CUDA, .code = ptx_source};
    erg_tune_problem problem = {.size = sizeof problem,
                                .source = &source,
                                .arguments = arguments,
                                .argument_count = 2,
                                .parameters = &(erg_tune_parameter){"THREADS", threads, 3},
                                .parameter_count = 1,
                                .constraints = (const char *[]){"THREADS in (32, 64)"},
                                .constraint_count = 1,
                                .block = "THREADS",
                                .problem_size = "1000",
                                .allows_no_output = true};
    erg_tune_options options = {.size = sizeof options,
                                .precision = 0.5,
                                .jobs = 1,
                                .resume_path = "journal",
                                .max_seconds = max_seconds};
    erg_tuning *tuning;
    if (OK(erg_tune_list(&problem, &tuning)))
        erg_tuning_destroy(tuning);
    if (!OK(erg_tune(device, &problem, &options, &tuning)))
        return false;
    erg_tune_summary summary = ERG_INIT(erg_tune_summary);
    if (OK(erg_tuning_get_summary(tuning, &summary))) {
        FACT(summary.configuration_count);
        expect_configurations(tuning, summary.configuration_count);
    }
    erg_tuning_destroy(tuning);
    return true;
}

static void add_up(const char *value, bool is_number, void *sum) {
    *(long *)sum += strtol(value, NULL, 10);
}

static erg_status make_up_figures(size_t index, erg_tune_stage stage, double watts,
                                  erg_tune_figures *figures, void *user) {
    *figures = (erg_tune_figures){1, 0, 300 - 100 * (double)index, 0};
    return ERG_OK;
}

static void race_candidates(void) {
    erg_tune_entry entries[2];
    const erg_tune_candidates candidates = {entries, 2, (const uint16_t[]){0, 1}, 1,
                                            .measure = make_up_figures};
    const erg_tune_options options = {.size = sizeof options, .max_trials = 2};
    int64_t winner;
    if (OK(erg_tune_race(&candidates, &options, &winner)))
        EXPECT(winner == 1);
}

static erg_status rest(void *user) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return ERG_OK;
}

static void read_work(erg_device *device) {
    const erg_work work = {.size = sizeof work, .submit = rest};
    erg_tune_reading reading;
    if (OK(erg_tune_read(device, NULL, &work, ERG_TUNE_STAGE_GLANCE, 0.001, NAN, &reading)))
        EXPECT(reading.figures.seconds > 0);
}

void tuner_scenario(void) {
    race_candidates();
    long sum = 0;
    if (OK(erg_tune_evaluate("[2**i for i in range(3) if i in (1, 2)]", add_up, &sum)))
        EXPECT(sum == 6);
    erg_device *device;
    if (!OK(erg_device_default(&device)))
        return;
    for (int i = 0; i < 2 && search(device, i ? 0 : 1000); i++)
        continue;
    read_work(device);
    erg_device_release(device);
}
