/* FAKE_GPU_LOAD. Each GPU's load is a sorted list of steps that carry the running totals, so a
 * question costs one binary search, and a new line only what lies after its start. */
#include "fakes/board/board.h"
#include "fakes/board/internal.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    fake_board_state above_idle;
    int loads;
} totals;

typedef struct {
    double time, watts_change;
    int loads_change;
    totals after;
} step;

typedef struct {
    step *steps;
    size_t count, capacity;
    size_t settled; /* so many are sorted and carry their totals */
    fake_board_lags lags;
} history;

static history histories[FAKE_BOARD_MAX_GPUS];
static off_t bytes_read;
/* Tells a new file from the old one, whose inode it may reuse. */
static char first_bytes[64];

double fake_board_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void fake_board_add_load(int gpu, double start, double end, double watts_above_idle) {
    const char *path = getenv("FAKE_GPU_LOAD");
    if (!path)
        return;
    char line[128];
    locale_t callers = uselocale(fake_board_c_locale());
    snprintf(line, sizeof line, "%d %.9f %.9f %.9g\n", gpu, start, end, watts_above_idle);
    uselocale(callers);
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0 || write(file, line, strlen(line)) < 0) {
        perror(path);
        abort();
    }
    close(file);
}

static size_t settled_before(const history *load, double time) {
    size_t low = 0;
    for (size_t high = load->settled; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (load->steps[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_step(history *load, double time, double watts_change, int loads_change) {
    if (load->count == load->capacity) {
        load->capacity = 2 * load->capacity + 64;
        step *grown = realloc(load->steps, load->capacity * sizeof *grown);
        if (!grown)
            abort();
        load->steps = grown;
    }
    load->settled = settled_before(load, time);
    load->steps[load->count++] =
        (step){.time = time, .watts_change = watts_change, .loads_change = loads_change};
}

static void add_line(char *line) {
    long gpu = strtol(line, &line, 10);
    double start = strtod_l(line, &line, fake_board_c_locale());
    double end = strtod_l(line, &line, fake_board_c_locale());
    double watts = strtod_l(line, &line, fake_board_c_locale());
    if (gpu < 0 || gpu >= FAKE_BOARD_MAX_GPUS || !(end > start))
        return;
    add_step(&histories[gpu], start, watts, isfinite(end) ? 1 : 0);
    if (isfinite(end))
        add_step(&histories[gpu], end, -watts, -1);
}

static void forget_if_replaced(int file) {
    char start[sizeof first_bytes] = "";
    struct stat status;
    bool readable =
        file >= 0 && fstat(file, &status) == 0 && pread(file, start, sizeof start - 1, 0) >= 0;
    if (!readable || status.st_size < bytes_read ||
        strncmp(start, first_bytes, strlen(first_bytes)) != 0) {
        bytes_read = 0;
        for (int gpu = 0; gpu < FAKE_BOARD_MAX_GPUS; gpu++)
            histories[gpu].count = histories[gpu].settled = 0;
    }
    memcpy(first_bytes, start, sizeof start);
}

static void read_new_lines(void) {
    const char *path = getenv("FAKE_GPU_LOAD");
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    forget_if_replaced(file);
    if (file < 0)
        return;
    for (size_t used = 1; used > 0; bytes_read += (off_t)used) {
        char chunk[8192];
        ssize_t length = pread(file, chunk, sizeof chunk, bytes_read);
        used = 0;
        for (char *end; length > 0 && (end = memchr(chunk + used, '\n', (size_t)length - used));) {
            *end = '\0';
            add_line(chunk + used);
            used = (size_t)(end + 1 - chunk);
        }
    }
    close(file);
}

/* The totals at `time`, given the first `count` steps. */
static totals totals_at(const history *load, size_t count, double time) {
    if (count == 0)
        return (totals){0};
    totals now = load->steps[count - 1].after;
    double seconds = time - load->steps[count - 1].time;
    fake_board_draw(&now.above_idle, load->lags, seconds);
    now.above_idle.busy_seconds += now.loads > 0 ? seconds : 0;
    return now;
}

static int by_time(const void *left, const void *right) {
    double difference = ((const step *)left)->time - ((const step *)right)->time;
    return (difference > 0) - (difference < 0);
}

static void settle(history *load, fake_board_lags wanted) {
    if (wanted.counter != load->lags.counter || wanted.sample != load->lags.sample)
        load->settled = 0;
    load->lags = wanted;
    if (load->settled < load->count)
        qsort(load->steps + load->settled, load->count - load->settled, sizeof(step), by_time);
    for (; load->settled < load->count; load->settled++) {
        step *next = &load->steps[load->settled];
        next->after = totals_at(load, load->settled, next->time);
        next->after.above_idle.watts += next->watts_change;
        next->after.loads += next->loads_change;
    }
}

fake_board_state fake_board_at(int gpu, double time) {
    double idle = fake_board_number(gpu, "idle", 0);
    fake_board_lags lag = {fake_board_number(gpu, "lag", 0),
                           fake_board_number(gpu, "sample_lag", 0)};
    history *load = &histories[gpu];
    fake_board_lock();
    read_new_lines();
    settle(load, lag);
    fake_board_state board = totals_at(load, settled_before(load, time), time).above_idle;
    fake_board_unlock();
    board.joules += idle * time;
    board.counter_joules += idle * time;
    board.watts += idle;
    board.counter_watts += idle;
    board.sample_watts += idle;
    return board;
}
