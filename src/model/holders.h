/* Who drew a board's power above idle, from the driver's polls of which program has the device.
 *
 * Programs with work take turns, and a poll names one of them. Which ones had work is a hidden
 * Markov chain, and each program's power, use of the memory and turns are fitted with it, by
 * expectation-maximisation. What a program says of its own work is evidence too, and so is when it
 * sleeps, as far as the polls bear them out. */
#ifndef ERGI_MODEL_HOLDERS_H
#define ERGI_MODEL_HOLDERS_H

#include "base/array.h"
#include "model/turns.h"

enum { ERGI_OWN_PROGRAM = 0, ERGI_UNKNOWN_PROGRAM = -1, ERGI_INSEPARABLE_PROGRAMS = -2 };

enum { ERGI_MOST_NAMED = 8 };

/* A driver's rows that lie closer than this are of one poll. */
#define ERGI_SAME_POLL_SECONDS 0.02

/* A part of the energy above idle, with standard deviations. */
typedef struct {
    double share;
    double bias;    /* is alike in every poll */
    double scatter; /* averages out */
} ergi_holder_share;

typedef struct {
    double end; /* first, for ergi_first_from() */
    double start;
    /* An H100 names one program, and credits it with all the use. */
    size_t named_count;
    int programs[ERGI_MOST_NAMED];
    double uses[ERGI_MOST_NAMED];
    double memory;                                 /* its use; NaN if unknown */
    double watts;                                  /* the board's; NaN while unknown */
    bool is_remembered;                            /* beyond its time, because it `is_alone` */
    ergi_holder_share shares[ERGI_HOLDER_COLUMNS]; /* results */
    bool is_alone;                                 /* the named program was */
} ergi_poll;

typedef struct {
    double start;
    double end;
    int program;
} ergi_program_period;

typedef ERGI_ARRAY(ergi_program_period) ergi_program_periods; /* in any order */

/* Starts as {0}; freeing the items of its arrays ends it. */
typedef struct {
    ERGI_ARRAY(ergi_poll) polls;
    ergi_program_periods queued;
    ergi_program_periods awake;
    /* Results. Column 0 is the measured program's. */
    size_t column_count;
    int programs[ERGI_HOLDER_COLUMNS];
    bool has_pool;
} ergi_holders;

/* The part of the poll's time in which the device was busy. */
double ergi_poll_use(const ergi_poll *poll);

/* `most_watts` is what work can draw above idle. */
erg_status ergi_holders_fit(ergi_holders *holders, double idle_watts, double most_watts);

/* Drops the first `count` polls, but for the latest few of each program alone: programs that then
 * stay together for hours show nothing more of their own powers. */
void ergi_holders_forget(ergi_holders *holders, size_t count);

/* As of the latest fit. Where programs are pooled, only the measured one has a fitted share, and
 * the others divide the rest by their use. */
ergi_holder_share ergi_holders_share(const ergi_holders *holders, const ergi_poll *poll,
                                     int program);

#endif
