#include "measure/outsiders.h"

#include "base/hash.h"
#include "sensor/sysfs.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* An ask takes the driver 2 to 3 ms, so a process that seems alone makes few. With the ask that
 * confirms it, an outsider is still found before the estimator has folded its start away. */
enum { LOOKS_PER_ASK = 2 };
/* A poll covers the 0.2 s before it. */
static const double poll_reach = 0.25;
/* Of a poll, and of all use. A desktop's work is less. */
static const double least_use = 0.1;
static const double kept_from_ask_to_ask = 0.8;

static bool is_in_container(void) {
    const char *hosts_namespace = "pid:[4026531836]"; /* the kernel's PROC_PID_INIT_INO */
    ergi_path root = ergi_sysfs_root();
    ergi_path link = ergi_path_join(&root, "../proc/self/ns/pid");
    char name[32] = "";
    return readlink(link.text, name, sizeof name - 1) > 0 && strcmp(name, hosts_namespace) != 0;
}

static void take_list(ergi_outsiders *self, const pid_t *pids, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash += ergi_hash(ERGI_HASH_START, &pids[i], sizeof pids[i]);
    if (hash == self->list_hash)
        return;
    self->list_hash = hash;
    size_t kept = 0;
    for (size_t i = 0; i < self->followed_count; i++)
        if (self->followed[i].is_foreign)
            self->followed[kept++] = self->followed[i];
    self->followed_count = kept;
}

/* In a full table it replaces the one that has done least. */
static ergi_followed_holder *follow(ergi_outsiders *self, const ergi_holder *poll, double now) {
    ergi_followed_holder *end = self->followed + self->followed_count, *least = self->followed;
    for (ergi_followed_holder *each = self->followed; each < end; each++) {
        if (each->pid == poll->pid)
            return each;
        least = each->use < least->use ? each : least;
    }
    ergi_followed_holder *added =
        self->followed_count < ERGI_MOST_FOLLOWED ? &self->followed[self->followed_count++] : least;
    self->has_newcomer = true;
    *added = (ergi_followed_holder){poll->pid, poll->time - poll_reach, .looked_at = now};
    return added;
}

/* Each of the container's processes that lasted over a look was in its list, so any more are
 * outside. A program that draws is in no list, and so one is always allowed for. */
static void judge(ergi_outsiders *self, size_t listed) {
    size_t lasting = 0;
    bool has_foreign = false;
    double since = 0;
    for (size_t i = 0; i < self->followed_count; i++) {
        const ergi_followed_holder *each = &self->followed[i];
        lasting += each->is_lasting;
        has_foreign |= each->is_lasting && each->is_foreign;
        since = each->is_lasting ? fmax(since, each->since) : since;
    }
    self->is_found = has_foreign || lasting > (listed ? listed : 1);
    self->found_since = since;
}

void ergi_outsiders_look(ergi_outsiders *self, ergi_sensor *sensor, const pid_t *pids, size_t count,
                         bool awaits_child) {
    double now = erg_now();
    bool is_first = self->looks++ == 0;
    if (is_first) {
        self->is_contained =
            sensor->ops->read_holders && !sensor->ops->list_clients && is_in_container();
        self->newest_poll = now - 2 * poll_reach;
    }
    if (!self->is_contained || self->is_found)
        return;
    take_list(self, pids, count);
    bool needs_ids = count > 1 && !self->names_listed && !self->names_unlisted;
    if (self->looks % LOOKS_PER_ASK != 1 && !self->has_newcomer && !needs_ids)
        return;
    ergi_holder polls[ERGI_MOST_HOLDERS];
    size_t found = 0;
    erg_status status =
        sensor->ops->read_holders(sensor, self->newest_poll, polls, ERGI_MOST_HOLDERS, &found);
    self->is_contained = status != ERG_ERROR_UNSUPPORTED;
    self->has_newcomer = false;
    self->use *= kept_from_ask_to_ask;
    for (size_t i = 0; i < self->followed_count; i++)
        self->followed[i].use *= kept_from_ask_to_ask;
    for (size_t i = 0; i < found; i++)
        self->use += polls[i].use;
    for (const ergi_holder *poll = polls; poll < polls + found; poll++) {
        /* The driver's stamps are on the wall clock, so the same one converts a little differently.
         */
        self->newest_poll = found < ERGI_MOST_HOLDERS ? poll->time + 0.005 : now;
        if (poll->use < least_use)
            continue;
        size_t place = 0;
        while (place < count && pids[place] != poll->pid)
            place++;
        ergi_followed_holder *holder = follow(self, poll, now);
        bool has_lasted = poll->time > holder->looked_at + poll_reach;
        holder->use += poll->use;
        holder->is_foreign |= is_first && awaits_child && count == 0;
        holder->is_lasting |= has_lasted && holder->use >= least_use * self->use;
        self->names_listed |= place < count;
        self->names_unlisted |= place == count && count > 0;
    }
    judge(self, count);
}

bool ergi_outsiders_ids_differ(const ergi_outsiders *self) {
    return self->names_unlisted && !self->names_listed;
}
