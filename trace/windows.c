#include "windows.h"

#include "base/fork.h"
#include "base/hash.h"
#include "base/table.h"
#include "base/thread.h"
#include "log.h"
#include "schedule.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc's, for the destructors of C++'s thread-local objects. */
/* NOLINTNEXTLINE(clang-diagnostic-reserved-*) */
int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *address_in_library);

enum { MOST_DEVICES = ERGI_WINDOWS_MOST_DEVICES, MOST_WINDOWS = 40 };

/* Each has its own allowance, so that a kernel which keeps growing leaves windows for new ones. */
typedef enum { NEW_KERNEL, NEW_LENGTH, REASONS } window_reason;
static const struct {
    size_t first, most;
} allowances[REASONS] = {[NEW_KERNEL] = {6, MOST_WINDOWS}, [NEW_LENGTH] = {2, 12}};

static const double window_seconds = 0.1;
/* After the first windows. At 20 J each, they add under 0.5% on a board that draws 300 W. */
static const double seconds_per_window = 15;
/* Records come late, so those of a window are waited for before the next is judged. */
static const double pause_seconds = 0.5;
static const double exit_patience_seconds = 3;
/* Setting a window up takes half a second, by when briefer work, such as filling weights, is over.
 */
static const double least_unseen_seconds = 0.1;
static const double least_unseen_share = 0.03;

typedef struct {
    size_t window_count;
    double window_end;
    double seconds; /* since the latest window, whatever its reason */
    double last_end;
} unseen_work;

typedef struct {
    bool is_refused;
    size_t window_count;
    double starts[MOST_WINDOWS];
    double ends[MOST_WINDOWS];
    double busy_seconds; /* since the latest window */
    unseen_work unseen[REASONS];
} device_state;

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    _Atomic(ergi_window_sampler) sample;
    bool is_sampling;
    bool is_exiting;
    unsigned generation;
    ergi_table seen; /* of each kernel, the lengths with which it ran in a window */
    device_state devices[MOST_DEVICES];
} windows = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static uint64_t identity_of(uint32_t ordinal, const erg_channel_kernel *kernel) {
    uint64_t hash = ergi_hash(ERGI_HASH_START, &kernel->name, sizeof kernel->name);
    hash = ergi_hash(hash, kernel->grid, sizeof kernel->grid);
    return ergi_hash(hash, kernel->block, sizeof kernel->block) + ordinal;
}

void ergi_windows_note_kernel(uint32_t ordinal, const erg_channel_kernel *kernel) {
    if (!windows.sample || ordinal >= MOST_DEVICES)
        return;
    const erg_channel_work *work = &kernel->work;
    uint64_t identity = identity_of(ordinal, kernel);
    uint32_t length = erg_length_bit(work->end - work->start);
    pthread_mutex_lock(&windows.mutex);
    device_state *device = &windows.devices[ordinal];
    size_t count = device->window_count;
    uint32_t seen = ergi_table_get(&windows.seen, identity);
    for (size_t i = count; i > 0 && work->start < device->ends[i - 1]; i--)
        if (work->end > device->starts[i - 1])
            ergi_table_set(&windows.seen, identity, seen | length);
    if (count == 0 || work->start >= device->ends[count - 1]) {
        device->busy_seconds += work->end - work->start;
        if (!(erg_lengths_like(seen) & length)) {
            unseen_work *unseen = &device->unseen[seen ? NEW_LENGTH : NEW_KERNEL];
            unseen->seconds += work->end - work->start;
            unseen->last_end = work->end;
        }
    }
    pthread_mutex_unlock(&windows.mutex);
}

/* What a window is due for, or NULL. */
static unseen_work *find_due(device_state *device, double now) {
    size_t count = device->window_count;
    if (device->is_refused || !ergi_schedule_has_traced_since(now) || count == MOST_WINDOWS ||
        (count > 0 && now < device->ends[count - 1] + pause_seconds))
        return NULL;
    for (window_reason reason = 0; reason < REASONS; reason++) {
        unseen_work *unseen = &device->unseen[reason];
        bool is_allowed = unseen->window_count < allowances[reason].first ||
                          (unseen->window_count < allowances[reason].most &&
                           now >= unseen->window_end + seconds_per_window);
        if (is_allowed && unseen->seconds >= least_unseen_seconds &&
            unseen->seconds >= least_unseen_share * device->busy_seconds &&
            now < unseen->last_end + 2 * pause_seconds)
            return unseen;
    }
    return NULL;
}

static void wait_until(double time) {
    while (!windows.is_exiting && ergi_condition_wait_until(&windows.changed, &windows.mutex, time))
        continue;
}

void ergi_windows_wait(uint32_t ordinal) {
    pthread_mutex_lock(&windows.mutex);
    device_state *device = &windows.devices[ordinal];
    size_t index = device->window_count++;
    device->starts[index] = erg_now();
    device->ends[index] = device->starts[index] + window_seconds;
    device->busy_seconds = device->unseen[NEW_KERNEL].seconds = device->unseen[NEW_LENGTH].seconds =
        0;
    wait_until(device->ends[index]);
    pthread_mutex_unlock(&windows.mutex);
}

void ergi_windows_discard(uint32_t ordinal) {
    pthread_mutex_lock(&windows.mutex);
    device_state *device = &windows.devices[ordinal];
    /* Records that are still to come must not count as seen either. */
    device->starts[device->window_count - 1] = INFINITY;
    free(windows.seen.slots);
    windows.seen = (ergi_table){0};
    pthread_mutex_unlock(&windows.mutex);
}

static void *sample_when_due(void *unused) {
    const double poll_seconds = 0.1;
    pthread_mutex_lock(&windows.mutex);
    while (!windows.is_exiting) {
        for (uint32_t ordinal = 0; ordinal < MOST_DEVICES && !windows.is_exiting; ordinal++) {
            unseen_work *due = find_due(&windows.devices[ordinal], erg_now());
            if (!due)
                continue;
            windows.is_sampling = true;
            pthread_mutex_unlock(&windows.mutex);
            bool is_sampled = windows.sample(ordinal);
            pthread_mutex_lock(&windows.mutex);
            windows.devices[ordinal].is_refused = !is_sampled;
            due->window_count++;
            due->window_end = erg_now();
            windows.is_sampling = false;
            pthread_cond_broadcast(&windows.changed);
        }
        wait_until(erg_now() + poll_seconds);
    }
    pthread_mutex_unlock(&windows.mutex);
    return unused;
}

void ergi_windows_finish(void) {
    if (!windows.sample || ergi_is_inherited(windows.generation))
        return;
    double deadline = erg_now() + exit_patience_seconds;
    pthread_mutex_lock(&windows.mutex);
    bool is_first = !windows.is_exiting;
    windows.is_exiting = true;
    pthread_cond_broadcast(&windows.changed);
    while (is_first && windows.is_sampling &&
           ergi_condition_wait_until(&windows.changed, &windows.mutex, deadline))
        continue;
    if (is_first && windows.is_sampling)
        ergi_notify("no_counters", "the driver did not answer before the program's exit, so the "
                                   "last window of hardware counters is missing");
    pthread_mutex_unlock(&windows.mutex);
}

void ergi_windows_guard_exit(void) {
    if (atexit(ergi_windows_finish) != 0)
        ergi_log("cannot register a handler for the exit");
}

static void finish_with_thread(void *unused) {
    (void)unused;
    ergi_windows_finish();
}

void ergi_windows_start(ergi_window_sampler sample) {
    ergi_condition_init(&windows.changed);
    windows.generation = ergi_generation();
    windows.sample = sample;
    /* exit() runs its own thread's destructors before any handler, even one that a call which is
     * still under way has registered. The main thread's end is the program's. */
    if (syscall(SYS_gettid) == getpid())
        __cxa_thread_atexit_impl(finish_with_thread, NULL, &windows);
    pthread_t thread;
    if (ergi_thread_start(&thread, "gpuerg-counters", sample_when_due, NULL) == ERG_OK)
        pthread_detach(thread);
    else
        ergi_notify("no_counters", "hardware counters were not sampled: %s", erg_last_error());
}
