#include "fakes/clock/threads.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 1024, TEXT_BYTES = 4096, THREAD_COUNT_FIELD = 20, WCHAN_FIELD = 35 };

typedef struct {
    int process, id;
    int stat, schedstat, children, wchan; /* its files in /proc */
    int64_t work;
} thread;

static thread threads[MOST_THREADS];
static int count;
static int64_t total_work;

static int open_file(int process, int id, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", process, id, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 && errno != ENOENT && errno != ESRCH)
        err(EXIT_FAILURE, "%s", path);
    return file;
}

/* Empty once the thread has ended. */
static char *read_file(int file, char text[TEXT_BYTES]) {
    ssize_t length = pread(file, text, TEXT_BYTES - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

bool threads_include(int id) {
    for (int i = 0; i < count; i++)
        if (threads[i].id == id)
            return true;
    return false;
}

void threads_watch(int process) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        int id = (int)strtol(entry->d_name, NULL, 10);
        if (id == 0 || threads_include(id))
            continue;
        if (count == MOST_THREADS)
            errx(EXIT_FAILURE, "too many threads");
        threads[count++] = (thread){process,
                                    id,
                                    open_file(process, id, "stat"),
                                    open_file(process, id, "schedstat"),
                                    open_file(process, id, "children"),
                                    open_file(process, id, "wchan"),
                                    .work = -1};
    }
    closedir(folder);
}

static void forget(thread *ended) {
    close(ended->stat);
    close(ended->schedstat);
    close(ended->children);
    close(ended->wchan);
    *ended = threads[--count];
}

/* Whether the thread has run or ended since the last call. Once ended, another takes its place. */
static bool update(thread *one) {
    char text[TEXT_BYTES];
    if (!*read_file(one->schedstat, text)) {
        forget(one);
        return true;
    }
    int64_t work = strtoll(text, NULL, 10);
    if (work == one->work)
        return false;
    total_work += one->work < 0 ? 0 : work - one->work;
    one->work = work;
    char *rest = read_file(one->children, text);
    for (int child; (child = (int)strtol(rest, &rest, 10));)
        if (child != getpid() && !threads_include(child))
            threads_watch(child);
    return true;
}

/* Backwards, since threads come and go at the end. */
static bool update_all(void) {
    bool has_changed = false;
    for (int i = count - 1; i >= 0; i--)
        has_changed |= update(&threads[i]);
    return has_changed;
}

/* The fields of its stat file from the state on; NULL if it can run, or waits for the disk. */
static const char *fields_if_blocked(const thread *one, char text[TEXT_BYTES]) {
    const char *name_end = strrchr(read_file(one->stat, text), ')');
    return name_end && strchr("STZ", name_end[2]) ? name_end + 1 : NULL;
}

static long field_of(const char *fields, int wanted) {
    for (int number = 3; number < wanted; number++)
        fields = strchr(fields + 1, ' ');
    return strtol(fields, NULL, 10);
}

/* Not if its process has threads that are new to us. */
static bool is_blocked(const thread *one) {
    char text[TEXT_BYTES];
    const char *fields = fields_if_blocked(one, text);
    if (!fields)
        return false;
    long unknown = field_of(fields, THREAD_COUNT_FIELD);
    for (int i = 0; i < count; i++)
        unknown -= threads[i].process == one->process;
    if (unknown != 0)
        threads_watch(one->process);
    return unknown == 0;
}

/* The states are read one by one, which shows one instant only if no thread ran meanwhile. */
bool threads_are_blocked(void) {
    static int busy; /* last time, and so most likely now */
    if (busy < count && !fields_if_blocked(&threads[busy], (char[TEXT_BYTES]){0})) {
        update(&threads[busy]);
        return false;
    }
    update_all();
    for (int i = 0; i < count; i++) {
        if (!is_blocked(&threads[i])) {
            busy = i;
            return false;
        }
    }
    return !update_all();
}

/* Its wchan is "0" while it is on a run queue. The stat file says whether we may know that. */
bool threads_include_preempted(void) {
    for (int i = 0; i < count; i++) {
        char text[TEXT_BYTES];
        const char *fields = fields_if_blocked(&threads[i], text);
        if (fields && fields[1] == 'S' && field_of(fields, WCHAN_FIELD) != 0 &&
            strcmp(read_file(threads[i].wchan, text), "0") == 0)
            return true;
    }
    return false;
}

int64_t threads_work(void) {
    return total_work;
}
