/* The readings by which a shared board's energy is divided. With the measured program alone there
 * are none. */
#ifndef ERGI_MEASURE_NEIGHBOURS_H
#define ERGI_MEASURE_NEIGHBOURS_H

#include "measure/outsiders.h"
#include "measure/wakefulness.h"

#include <gpuerg_private.h>

enum { ERGI_MOST_POLLED = 4 * ERGI_MOST_HOLDERS + ERG_MOST_PROCESSES };

typedef struct {
    pid_t pid;
    int program;     /* as in a reading */
    bool is_genuine; /* the id has been found to be that process's here too */
    ergi_wakefulness wakefulness;
} ergi_listed_process;

/* The processes with a context, at one look. */
typedef struct {
    size_t count;
    ergi_listed_process items[ERG_MOST_PROCESSES];
} ergi_process_list;

/* Starts as {0}. */
typedef struct {
    bool follows_all;   /* every process, with no program being measured */
    bool is_in_program; /* rather than above it, so that the ancestors are of it too */
    ergi_process_list latest;
    ergi_process_list previous;
    double looked_at;
    double own_seen_at; /* 0 for never */
    bool has_told;      /* of any look */
    bool has_told_own;
    bool was_shared; /* at the latest look */
    bool is_polling;
    bool cannot_poll;
    double polled_at;
    double watch_due; /* of the processes' wakefulness */
    double newest_poll;
    erg_neighbour_list seen;
    ergi_outsiders outsiders;
} ergi_neighbours;

/* Takes a look's processes, of which there may be more than ERG_MOST_PROCESSES, and writes up to
 * that many readings and one more. `has_stranger` says that one is known to be another program. */
size_t ergi_neighbours_look(ergi_neighbours *neighbours, ergi_sensor *sensor, const pid_t *pids,
                            size_t count, bool has_stranger, erg_reading *readings);

/* When to poll next; infinity for never. */
double ergi_neighbours_due(const ergi_neighbours *neighbours);

/* Writes up to ERGI_MOST_POLLED readings. They include the utilisation, which shows
 * far shorter rests than that of a look, and so the idle power. */
size_t ergi_neighbours_poll(ergi_neighbours *neighbours, ergi_sensor *sensor,
                            erg_reading *readings);

#endif
