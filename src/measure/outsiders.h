/* Programs that a container hides. There, NVIDIA's recent drivers list only the container's own
 * processes, by its ids, while their polls name every process, and may do so by the host's. */
#ifndef ERGI_MEASURE_OUTSIDERS_H
#define ERGI_MEASURE_OUTSIDERS_H

#include "sensor/sensor.h"

enum { ERGI_MOST_HOLDERS = 32, ERGI_MOST_FOLLOWED = 16 };

/* An id that polls have named while the list stayed the same. */
typedef struct {
    pid_t pid;
    double since;     /* the start of the first of them */
    double looked_at; /* the first look after that */
    double use;       /* of late */
    bool is_lasting;  /* it was there at that look, and has done work that matters */
    bool is_foreign;  /* it was at work before the measured program began, and not listed */
} ergi_followed_holder;

/* Starts as {0}. */
typedef struct {
    uint64_t looks;
    bool is_contained; /* and there are polls to ask for */
    uint64_t list_hash;
    size_t followed_count;
    ergi_followed_holder followed[ERGI_MOST_FOLLOWED];
    double use; /* of all, of late */
    double newest_poll;
    bool has_newcomer; /* at the latest ask */
    bool names_listed; /* a poll ever has */
    bool names_unlisted;
    /* Results. Which id is the outsider's is not known, and so neither is when it leaves. */
    bool is_found;
    double found_since;
} ergi_outsiders;

/* Takes a look's processes. Outside a container it asks the driver nothing. `awaits_child` says
 * that the measured program begins after the first look. */
void ergi_outsiders_look(ergi_outsiders *self, ergi_sensor *sensor, const pid_t *pids, size_t count,
                         bool awaits_child);

/* Whether the polls' ids are other than the list's. */
bool ergi_outsiders_ids_differ(const ergi_outsiders *self);

#endif
