#include "fakes/clock/threads.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 1024, TEXT_BYTES = 4096 };

typedef struct {
    int process, id;
    int stat, schedstat, children; /* its files in /proc */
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

static void add_threads(int process) {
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
                                    .work = -1};
    }
    closedir(folder);
}

void threads_watch(int process) {
    if (process != getpid() && !threads_include(process))
        add_threads(process);
}

static void forget(thread *ended) {
    close(ended->stat);
    close(ended->schedstat);
    close(ended->children);
    *ended = threads[--count];
}

/* Whether any thread has run, begun or ended since the last call. */
static bool update(void) {
    bool has_changed = false;
    char text[TEXT_BYTES];
    for (int i = 0; i < count; i++) {
        thread *one = &threads[i];
        if (!*read_file(one->schedstat, text)) {
            forget(&threads[i--]);
            has_changed = true;
            continue;
        }
        int64_t work = strtoll(text, NULL, 10);
        if (work == one->work)
            continue;
        has_changed = true;
        total_work += one->work < 0 ? 0 : work - one->work;
        one->work = work;
        char *rest = read_file(one->children, text);
        for (int child; (child = (int)strtol(rest, &rest, 10));)
            threads_watch(child);
    }
    return has_changed;
}

static bool is_blocked(const thread *one) {
    char text[TEXT_BYTES], state;
    int siblings;
    const char *fields = strrchr(read_file(one->stat, text), ')');
    /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote it. */
    if (!fields || sscanf(fields,
                          ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
                          "%*s %*s %d",
                          &state, &siblings) != 2)
        return false;
    for (int i = 0; i < count; i++)
        siblings -= threads[i].process == one->process;
    if (siblings != 0)
        add_threads(one->process);
    /* A wait for the disk, D, counts as work. */
    return siblings == 0 && strchr("STZ", state);
}

/* The states are read one by one, which shows one instant only if no thread ran meanwhile. */
bool threads_are_blocked(void) {
    update();
    bool are_blocked = true;
    for (int i = 0; i < count; i++)
        are_blocked &= is_blocked(&threads[i]);
    return are_blocked && !update();
}

int64_t threads_work(void) {
    return total_work;
}
