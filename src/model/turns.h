/* How long each program's turns on a shared board are.
 *
 * Programs with long queues all get a full time slice. One that runs out of work, as a loop that
 * waits for each small batch does, has shorter turns. The polls then name it less often, and a set
 * that it is in has more of the others' power and use of the memory. */
#ifndef ERGI_MODEL_TURNS_H
#define ERGI_MODEL_TURNS_H

#include "model/solver.h"

/* A program has a column. With more programs, the last column pools them. */
enum { ERGI_HOLDER_COLUMNS = 6, ERGI_HOLDER_SETS = 1 << ERGI_HOLDER_COLUMNS };

/* What a poll measures. Each is the sum of the programs' own levels, weighted by their work. */
enum { ERGI_SIGNAL_POWER, ERGI_SIGNAL_MEMORY, ERGI_SIGNALS };

/* By how much a set's level differs from its programs' own. They share caches, and the power also
 * depends on clocks, on heat and on how often the program changes. */
static const double ergi_company_deviations[ERGI_SIGNALS] = {0.1, 0.05};

/* Sums over the polls in which just one set of programs had work. */
typedef struct {
    double namings[ERGI_HOLDER_COLUMNS];
    double count;
    double use;
    double information[ERGI_SIGNALS]; /* on the signal for each unit of use */
    double pull[ERGI_SIGNALS];
} ergi_set_polls;

typedef struct {
    size_t order;
    double lengths[ERGI_HOLDER_COLUMNS]; /* relative to the longest */
    /* The part of the time that each keeps the board busy when it has it to itself. */
    double duties[ERGI_HOLDER_COLUMNS];
} ergi_turns;

/* From the parts of the time that a set's programs hold, those in which their work gives the
 * signal. Company makes none faster, so beyond its duty one only waits for its next launch. */
void ergi_turns_find_works(const ergi_turns *turns, unsigned set, size_t signal, const double *held,
                           double *works);

/* Improves the lengths. `levels` has each signal's priors for the programs' levels. */
void ergi_turns_fit(ergi_turns *turns, const ergi_set_polls sets[ERGI_HOLDER_SETS],
                    const ergi_prior *const levels[ERGI_SIGNALS]);

#endif
