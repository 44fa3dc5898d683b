/* Each job at a usual size and at ten times that, in a process of its own. */
#include "board.h"
#include "check.h"
#include "scale.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ten, with room for a sort's logarithm and for caches. */
static const double most_growth = 15;

enum { ROUNDS = 3 };

typedef struct {
    int64_t count;
    double spacing_seconds;
    int64_t labels;
    int64_t overlap; /* how many are open at once */
    bool is_held;
} span_job;

static void measure_spans(span_job job) {
    erg_analysis *analysis = NULL;
    simulation b = board_with_analysis(&analysis);
    char label[ERG_ID_SIZE];
    size_t id = 0;
    for (int64_t i = 0; i < job.count; i++) {
        double seconds = job.spacing_seconds * simulation_uniform(&b, 0.5, 1.5);
        snprintf(label, sizeof label, "label %lld", (long long)(i % job.labels));
        check(erg_analysis_add_span(analysis, label, b.now, b.now + seconds * (double)job.overlap,
                                    job.is_held ? &id : NULL));
        board_run_until(&b, b.now + seconds, i % 2 ? 300 : 500);
    }
    board_run_until(&b, b.now + 1, IDLE_WATTS);
    erg_energy energy = ERG_INIT(erg_energy);
    for (int64_t i = 0; job.is_held && i < job.count; i++)
        check(erg_analysis_span_energy(analysis, (size_t)i, &energy));
    for (int64_t i = 0; i < job.labels && i < job.count; i++) {
        snprintf(label, sizeof label, "label %lld", (long long)i);
        check(erg_analysis_label_energy(analysis, label, &energy, NULL));
    }
    erg_analysis_destroy(analysis);
}

static void regions_a_second(int64_t rate) {
    measure_spans((span_job){120 * rate, 1 / (double)rate, 8, 1, false});
}

static void labels(int64_t count) {
    measure_spans((span_job){10 * count, 0.01, count, 1, false});
}

static void held_spans(int64_t count) {
    measure_spans((span_job){count, 0.01, 8, 1, true});
}

static void open_spans(int64_t count) {
    measure_spans((span_job){10000, 0.01, 8, count, true});
}

static void deliver_to_attribution(simulation *board, const erg_reading *reading) {
    check(erg_attribution_add_readings(board->reader.user, reading, 1));
}

static void discard(simulation *board, const erg_reading *reading) {
    (void)board, (void)reading;
}

/* The launches are worked out twice, since all readings come before the work. */
static void attribute(int64_t launches, int64_t keys) {
    const double launch_seconds = 1e-4;
    const erg_sensor_model model = h100_model();
    const double start = board_start(discard, NULL).now;
    const double seconds = (double)launches * launch_seconds;
    erg_attribution *attribution = NULL;
    check(erg_attribution_create(&model, start, start + seconds, &attribution));
    simulation b = board_start(deliver_to_attribution, attribution);
    double joules_before = b.board.joules;
    for (int64_t i = 0; i < launches; i++)
        board_run_until(&b, b.now + launch_seconds, 200 + (double)(i % keys * 37 % 400));
    erg_energy total = {.size = sizeof total,
                        .joules = b.board.joules - joules_before,
                        .seconds = seconds,
                        .coverage = 1,
                        .method = ERG_METHOD_COUNTER};
    board_run_until(&b, b.now + 1, IDLE_WATTS);

    size_t account = 0;
    for (int64_t key = 0; key < keys; key++)
        check(erg_attribution_add_account(attribution, (size_t)key, &account));
    for (int64_t i = 0; i < launches; i++)
        check(erg_attribution_add_work(attribution, (size_t)(i % keys),
                                       start + (double)i * launch_seconds,
                                       start + (double)(i + 1) * launch_seconds));
    check(erg_attribution_solve(attribution, &total, &ERG_INIT(erg_attribution_result)));
    for (account = 0; account < (size_t)keys; account++)
        check(erg_attribution_energy(attribution, &account, 1, &ERG_INIT(erg_energy)));
    erg_attribution_destroy(attribution);
}

static void attributed_launches(int64_t count) {
    attribute(count, 200);
}

static void attributed_keys(int64_t count) {
    attribute(100000, count);
}

static void listed_kernels(int64_t count) {
    static const char lines[] = "ptxas info    : Compiling entry function 'scale' for 'sm_90'\n"
                                "ptxas info    : Used 10 registers, used 1 barriers\n";
    size_t bytes = (size_t)count * strlen(lines);
    char *text = malloc(bytes);
    for (size_t at = 0; text && at < bytes; at += strlen(lines))
        memcpy(text + at, lines, sizeof lines - 1);
    erg_listing *listing = NULL;
    check(erg_listing_parse(text, bytes, &listing));
    erg_listing_destroy(listing);
    free(text);
}

static const struct {
    const char *name;
    void (*run)(int64_t size);
    int64_t usual_size;
} jobs[] = {
    {"regions a second", regions_a_second, 200},
    {"labels", labels, 1000},
    {"spans held and resolved", held_spans, 20000},
    {"spans open at once", open_spans, 30},
    {"attributed launches", attributed_launches, 1000000},
    {"attributed keys", attributed_keys, 1000},
    {"kernels in a listing", listed_kernels, 20000},
};

typedef struct {
    double seconds;
    double mebibytes;
} cost;

/* The least of a few rounds; NaN if they fail. */
static cost cost_of(void (*run)(int64_t), int64_t size) {
    cost least = {NAN, NAN};
    cost *told =
        mmap(NULL, sizeof *told, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (told == MAP_FAILED)
        return least;
    *told = least;
    for (int round = 0; round < ROUNDS; round++) {
        fflush(stdout);
        pid_t child = fork();
        if (child == 0) {
            cost before = {cpu_seconds(), peak_mebibytes()};
            run(size);
            *told = (cost){cpu_seconds() - before.seconds, peak_mebibytes() - before.mebibytes};
            _exit(0);
        }
        if (child > 0)
            waitpid(child, NULL, 0);
        least = (cost){fmin(least.seconds, told->seconds), fmin(least.mebibytes, told->mebibytes)};
    }
    munmap(told, sizeof *told);
    return least;
}

bool run_growth(int64_t percent) {
    bool is_met = true;
    printf("%-24s %9s %9s %9s %6s %8s %8s %6s\n", "job", "size", "CPU s", "at 10x", "ratio", "MiB",
           "at 10x", "ratio");
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        int64_t size = (jobs[i].usual_size * percent + 99) / 100;
        cost usual = cost_of(jobs[i].run, size), large = cost_of(jobs[i].run, 10 * size);
        cost ratio = {large.seconds / usual.seconds, large.mebibytes / usual.mebibytes};
        printf("%-24s %9lld %9.3f %9.3f %6.1f %8.1f %8.1f %6.1f\n", jobs[i].name, (long long)size,
               usual.seconds, large.seconds, ratio.seconds, usual.mebibytes, large.mebibytes,
               ratio.mebibytes);
        is_met &= ratio.seconds <= most_growth && ratio.mebibytes <= most_growth;
    }
    return is_met;
}
