#include "ranges.h"

#include "base/channel.h"
#include "names.h"
#include "schedule.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_DEPTH = 64, PATH_BYTES = 4096, MOST_STARTED = 1024, REMEMBERED_CALLS = 1 << 20 };

typedef struct {
    double start;
    uint32_t path;
    uint32_t path_length;
} open_range;

static _Thread_local struct {
    uint32_t thread; /* 0 until it has pushed a range */
    bool is_main;
    int depth;
    open_range ranges[MOST_DEPTH];
    char path[PATH_BYTES];
} stack;

static struct started_ranges {
    pthread_mutex_t mutex;
    uint64_t last_id;
    size_t count;
    struct started_range {
        uint64_t id;
        open_range range;
    } ranges[MOST_STARTED];
} started = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static _Atomic uint32_t main_thread_path, last_started_path;
static _Atomic uint64_t calls[REMEMBERED_CALLS]; /* a correlation id above a path */
static atomic_bool has_ranges;
static _Atomic(void (*)(void)) watcher;

/* The names of the parent's ranges mean nothing in a child's ring. */
static void enter_child(void) {
    memset(&stack, 0, sizeof stack);
    started.mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    started.count = 0;
    main_thread_path = last_started_path = 0;
}

static void tell_watcher(void) {
    void (*function)(void) = has_ranges ? atomic_exchange(&watcher, NULL) : NULL;
    if (function)
        function();
}

void ergi_ranges_watch(void (*on_first_range)(void)) {
    watcher = on_first_range;
    tell_watcher();
}

static void note_range(void) {
    if (has_ranges || atomic_exchange(&has_ranges, true))
        return;
    pthread_atfork(NULL, NULL, enter_child);
    tell_watcher();
}

/* Extends the first `length` characters of `path`. */
static open_range open_in(char path[PATH_BYTES], size_t length, const char *name) {
    if (length > 0 && length < PATH_BYTES - 1)
        path[length++] = '\n';
    for (; *name && length < PATH_BYTES - 1; name++)
        path[length++] = (char)(*name == '\n' ? ' ' : *name);
    path[length] = '\0';
    return (open_range){erg_now(), ergi_name_id_of_path(path), (uint32_t)length};
}

static void send_range(open_range range, uint32_t thread) {
    erg_channel_range record = {
        .start = range.start, .end = erg_now(), .path = range.path, .thread = thread};
    if (range.path && ergi_schedule_has_traced_since(range.start))
        ergi_channel_send(ERG_CHANNEL_RANGE, &record, sizeof record, NULL, NULL);
}

static uint32_t innermost_path(void) {
    for (int i = stack.depth < MOST_DEPTH ? stack.depth : MOST_DEPTH; i-- > 0;)
        if (stack.ranges[i].path)
            return stack.ranges[i].path;
    return 0;
}

int ergi_range_push(const char *name) {
    note_range();
    if (!stack.thread) {
        stack.thread = (uint32_t)syscall(SYS_gettid);
        stack.is_main = (pid_t)syscall(SYS_gettid) == getpid();
    }
    int depth = stack.depth++;
    if (depth < MOST_DEPTH)
        stack.ranges[depth] =
            open_in(stack.path, depth ? stack.ranges[depth - 1].path_length : 0, name);
    if (stack.is_main)
        main_thread_path = innermost_path();
    return depth;
}

int ergi_range_pop(void) {
    if (stack.depth == 0)
        return -1;
    if (--stack.depth < MOST_DEPTH)
        send_range(stack.ranges[stack.depth], stack.thread);
    if (stack.is_main)
        main_thread_path = innermost_path();
    return stack.depth;
}

const char *ergi_range_innermost(size_t *length) {
    if (stack.depth == 0 || stack.depth > MOST_DEPTH)
        return NULL;
    size_t start = stack.depth > 1 ? stack.ranges[stack.depth - 2].path_length + 1 : 0;
    size_t end = stack.ranges[stack.depth - 1].path_length;
    *length = end - start;
    return start < end ? stack.path + start : NULL;
}

uint64_t ergi_range_start(const char *name) {
    note_range();
    char path[PATH_BYTES];
    open_range range = open_in(path, 0, name);
    pthread_mutex_lock(&started.mutex);
    uint64_t id = ++started.last_id;
    if (started.count < MOST_STARTED) {
        started.ranges[started.count++] = (struct started_range){id, range};
        last_started_path = range.path;
    }
    pthread_mutex_unlock(&started.mutex);
    return id;
}

void ergi_range_end(uint64_t id) {
    open_range range = {0};
    pthread_mutex_lock(&started.mutex);
    size_t kept = 0;
    for (size_t i = 0; i < started.count; i++) {
        if (started.ranges[i].id == id)
            range = started.ranges[i].range;
        else
            started.ranges[kept++] = started.ranges[i];
    }
    started.count = kept;
    last_started_path = kept ? started.ranges[kept - 1].range.path : 0;
    pthread_mutex_unlock(&started.mutex);
    send_range(range, (uint32_t)syscall(SYS_gettid));
}

/* A thread without ranges works for the main one, as PyTorch's backward pass does. */
void ergi_ranges_note_call(uint32_t correlation) {
    uint32_t path = stack.depth ? innermost_path() : main_thread_path;
    path = path ? path : last_started_path;
    if (path)
        atomic_store_explicit(&calls[correlation % REMEMBERED_CALLS],
                              (uint64_t)correlation << 32 | path, memory_order_relaxed);
}

uint32_t ergi_ranges_of_call(uint32_t correlation) {
    uint64_t call = has_ranges ? calls[correlation % REMEMBERED_CALLS] : 0;
    return call >> 32 == correlation ? (uint32_t)call : 0;
}
