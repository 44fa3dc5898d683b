#include "measure/neighbours.h"

#include "base/ancestors.h"
#include "base/text.h"
#include "measure/sharing.h"
#include "model/holders.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NVIDIA's driver polls every 0.2 s. */
static const double poll_spacing = 0.18;
/* A CPU clock may move in steps of 10 ms. */
static const double watch_spacing = 0.025;
/* Looks come at least this often while anything is being measured. */
static const double longest_look_spacing = 2.5;

static erg_neighbour neighbour_of(pid_t pid) {
    erg_neighbour found = {.pid = pid};
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/comm", (int)pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return found;
    found.name[fread(found.name, 1, sizeof found.name - 1, file)] = '\0';
    found.name[strcspn(found.name, "\n")] = '\0';
    fclose(file);
    return found;
}

/* In a container NVML may give the host's ids, and one of those can by chance be that of a process
 * or a thread here. So it has to be a process that has the driver loaded, or another user's. */
static bool is_genuine(const ergi_sensor *sensor, pid_t pid) {
    if (pid <= 0)
        return false;
    if (syscall(SYS_tgkill, pid, pid, 0) != 0)
        return errno != ESRCH;
    if (sensor->ops->list_clients)
        return true;
    return ergi_may_use_cuda(pid);
}

/* The processes under one `gpuerg` command are one program, which goes by that command's id. */
static int identify(const ergi_neighbours *neighbours, pid_t pid) {
    pid_t own = getpid();
    if (neighbours->follows_all)
        return pid > 0 ? pid : ERGI_UNKNOWN_PROGRAM;
    if (ergi_descends_from(pid, own) ||
        (neighbours->is_in_program && pid > 0 && ergi_descends_from(own, pid)))
        return ERGI_OWN_PROGRAM;
    pid_t ancestor = ergi_parent_of(pid);
    for (int i = 0; i < ERGI_MOST_ANCESTORS && ancestor > 0; i++) {
        if (strcmp(neighbour_of(ancestor).name, "gpuerg") == 0)
            return ergi_descends_from(own, ancestor) ? pid : ancestor;
        ancestor = ergi_parent_of(ancestor);
    }
    return pid > 0 ? pid : ERGI_UNKNOWN_PROGRAM;
}

static const ergi_listed_process *find(const ergi_process_list *list, pid_t pid) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].pid == pid)
            return &list->items[i];
    return NULL;
}

/* A process is identified once: it may have ended by the time that the driver last lists it.
 * Returns the number that are not the measured program's. */
static size_t take_list(ergi_neighbours *neighbours, const pid_t *pids, size_t count) {
    size_t others = 0;
    neighbours->previous = neighbours->latest;
    neighbours->latest.count = count < ERG_MOST_PROCESSES ? count : ERG_MOST_PROCESSES;
    for (size_t i = 0; i < neighbours->latest.count; i++) {
        const ergi_listed_process *known = find(&neighbours->previous, pids[i]);
        neighbours->latest.items[i] =
            known ? *known
                  : (ergi_listed_process){.pid = pids[i], .program = identify(neighbours, pids[i])};
        others += neighbours->latest.items[i].program != ERGI_OWN_PROGRAM;
    }
    return others;
}

static bool are_all_genuine(ergi_process_list *list, const ergi_sensor *sensor) {
    for (ergi_listed_process *each = list->items; each < list->items + list->count; each++) {
        each->is_genuine = each->is_genuine || is_genuine(sensor, each->pid);
        if (!each->is_genuine)
            return false;
    }
    return true;
}

/* In a full list, one that has gone makes room. There is one, since no more are ever listed. */
static erg_neighbour *note_neighbour(ergi_neighbours *neighbours, pid_t pid) {
    erg_neighbour_list *seen = &neighbours->seen;
    for (size_t i = 0; i < seen->count; i++)
        if (seen->items[i].pid == pid)
            return &seen->items[i];
    size_t place = seen->count < ERG_MOST_PROCESSES ? seen->count++ : seen->count - 1;
    while (place > 0 && seen->items[place].pid && find(&neighbours->latest, seen->items[place].pid))
        place--;
    seen->items[place] = neighbour_of(pid);
    return &seen->items[place];
}

/* Returns whether they take turns. Under MPS all work runs at once, and in the server's name. */
static bool note_neighbours(ergi_neighbours *neighbours) {
    bool has_mps = false;
    for (size_t i = 0; i < neighbours->latest.count; i++) {
        const ergi_listed_process *listed = &neighbours->latest.items[i];
        if (listed->program == ERGI_OWN_PROGRAM)
            continue;
        erg_neighbour *noted = note_neighbour(neighbours, listed->pid);
        noted->program = listed->program;
        noted->is_present = true;
        has_mps |= strcmp(noted->name, "nvidia-cuda-mps") == 0;
    }
    return !has_mps;
}

static bool can_poll(ergi_neighbours *neighbours, ergi_sensor *sensor) {
    ergi_holder holder;
    size_t count;
    if (!neighbours->is_polling && !neighbours->cannot_poll)
        neighbours->cannot_poll = !sensor->ops->read_holders ||
                                  sensor->ops->read_holders(sensor, erg_now(), &holder, 1,
                                                            &count) == ERG_ERROR_UNSUPPORTED;
    return !neighbours->cannot_poll && !ergi_outsiders_ids_differ(&neighbours->outsiders);
}

static erg_reading context(double time, int program) {
    return (erg_reading){ERG_READING_CONTEXT, time, time, program};
}

static size_t tell_contexts(ergi_neighbours *neighbours, erg_reading *readings) {
    size_t count = 0;
    if (!neighbours->has_told_own && neighbours->own_seen_at > 0 &&
        neighbours->own_seen_at < neighbours->looked_at)
        readings[count++] = context(neighbours->own_seen_at, ERGI_OWN_PROGRAM);
    for (size_t i = 0; i < neighbours->latest.count; i++) {
        size_t first = 0;
        while (neighbours->latest.items[first].program != neighbours->latest.items[i].program)
            first++;
        if (first == i)
            readings[count++] = context(neighbours->looked_at, neighbours->latest.items[i].program);
    }
    if (neighbours->latest.count == 0)
        readings[count++] = context(neighbours->looked_at, ERGI_UNKNOWN_PROGRAM);
    neighbours->has_told = true;
    neighbours->has_told_own = neighbours->own_seen_at > 0;
    return count;
}

size_t ergi_neighbours_look(ergi_neighbours *neighbours, ergi_sensor *sensor, const pid_t *pids,
                            size_t count, bool has_stranger, erg_reading *readings) {
    ergi_outsiders *outsiders = &neighbours->outsiders;
    bool had_outsider = outsiders->is_found;
    ergi_outsiders_look(outsiders, sensor, pids,
                        count < ERGI_MOST_LISTED ? count : ERGI_MOST_LISTED,
                        !neighbours->is_in_program);
    size_t others = take_list(neighbours, pids, count);
    bool has_own = others < neighbours->latest.count, was_shared = neighbours->was_shared;
    neighbours->looked_at = erg_now();
    neighbours->was_shared = others > 0 && (has_own || has_stranger ||
                                            neighbours->own_seen_at > 0 || neighbours->follows_all);
    for (size_t i = 0; i < neighbours->seen.count; i++)
        neighbours->seen.items[i].is_present = false;
    bool is_news = neighbours->has_told && has_own && !neighbours->has_told_own;
    bool is_contested = neighbours->follows_all ? others > 1 : others > 0 && has_own;
    bool can_tell =
        !(neighbours->was_shared || is_news) ||
        (are_all_genuine(&neighbours->latest, sensor) && note_neighbours(neighbours) &&
         count <= ERG_MOST_PROCESSES && (!is_contested || can_poll(neighbours, sensor)));
    can_tell &= !outsiders->is_found;
    neighbours->is_polling = is_contested && can_tell;
    if (!can_tell) {
        /* So what was taken for the program may not have been it. */
        neighbours->own_seen_at = neighbours->has_told_own ? neighbours->own_seen_at : 0;
        size_t told = 0;
        if (outsiders->is_found && !had_outsider)
            readings[told++] = context(outsiders->found_since, ERGI_INSEPARABLE_PROGRAMS);
        readings[told++] = context(neighbours->looked_at, ERGI_INSEPARABLE_PROGRAMS);
        neighbours->has_told = true;
        return told;
    }
    if (has_own)
        neighbours->own_seen_at = neighbours->looked_at;
    bool has_changed = neighbours->was_shared || is_news || was_shared;
    return has_changed ? tell_contexts(neighbours, readings) : 0;
}

double ergi_neighbours_due(const ergi_neighbours *neighbours) {
    return neighbours->is_polling &&
                   neighbours->polled_at < neighbours->looked_at + longest_look_spacing
               ? fmin(neighbours->polled_at + poll_spacing, neighbours->watch_due)
               : INFINITY;
}

static int program_of(const ergi_neighbours *neighbours, pid_t pid) {
    const ergi_listed_process *listed = find(&neighbours->latest, pid);
    listed = listed ? listed : find(&neighbours->previous, pid);
    if (listed)
        return listed->program;
    int program = identify(neighbours, pid);
    return neighbours->follows_all || program == ERGI_OWN_PROGRAM ? program : ERGI_UNKNOWN_PROGRAM;
}

static size_t poll_holders(ergi_neighbours *neighbours, ergi_sensor *sensor,
                           erg_reading *readings) {
    ergi_holder holders[ERGI_MOST_HOLDERS];
    size_t count = 0;
    neighbours->polled_at = erg_now();
    /* The driver's stamps are on the wall clock, so the same one converts a little differently. */
    double after =
        fmax(neighbours->newest_poll + 0.005, neighbours->polled_at - longest_look_spacing);
    if (sensor->ops->read_holders(sensor, after, holders, ERGI_MOST_HOLDERS, &count) != ERG_OK)
        return 0;
    erg_reading *next = readings;
    double use = 0;
    for (size_t i = 0; i < count; i++) {
        double time = neighbours->newest_poll = holders[i].time;
        *next++ =
            (erg_reading){ERG_READING_HOLDER, time, time, program_of(neighbours, holders[i].pid)};
        *next++ = (erg_reading){ERG_READING_HOLDER_USE, time, time, holders[i].use};
        if (!isnan(holders[i].memory))
            *next++ = (erg_reading){ERG_READING_HOLDER_MEMORY, time, time, holders[i].memory};
        use += holders[i].use;
        if (i + 1 < count && holders[i + 1].time < time + ERGI_SAME_POLL_SECONDS)
            continue;
        *next++ = (erg_reading){ERG_READING_UTILIZATION, time, time, fmin(use, 1)};
        use = 0;
    }
    return (size_t)(next - readings);
}

static size_t watch(ergi_process_list *list, double now, bool is_urgent, erg_reading *readings) {
    size_t count = 0;
    for (ergi_listed_process *each = list->items; each < list->items + list->count; each++) {
        double start, end;
        if (ergi_wakefulness_watch(&each->wakefulness, each->pid, now, is_urgent, &start, &end))
            readings[count++] = (erg_reading){ERG_READING_AWAKE, start, end, each->program};
    }
    return count;
}

size_t ergi_neighbours_poll(ergi_neighbours *neighbours, ergi_sensor *sensor,
                            erg_reading *readings) {
    double now = erg_now();
    bool is_poll_due = now >= neighbours->polled_at + poll_spacing;
    /* DRM gives each client's own time, which leaves nothing to guess. */
    bool watches = !sensor->ops->list_clients;
    size_t count = watches ? watch(&neighbours->latest, now, is_poll_due, readings) : 0;
    /* So the poll falls on a watch, and no watch is much shorter than the others. */
    double next_poll = (is_poll_due ? now : neighbours->polled_at) + poll_spacing;
    neighbours->watch_due =
        watches && now + 1.5 * watch_spacing < next_poll ? now + watch_spacing : INFINITY;
    return count + (is_poll_due ? poll_holders(neighbours, sensor, readings + count) : 0);
}
