/* The one model of a board: what it draws, and how its sensors lag behind that. The fake drivers
 * read it through board.h, and the estimator's tests step it themselves. */
#ifndef TESTS_FAKES_BOARD_POWER_H
#define TESTS_FAKES_BOARD_POWER_H

#include <math.h>

/* The time constants of a first-order lag. */
typedef struct {
    double counter, sample;
} fake_board_lags;

/* A board at one instant. */
typedef struct {
    double joules, watts;                 /* the truth */
    double counter_joules, counter_watts; /* after the counter's lag */
    double sample_watts;                  /* after that of the samples */
    double busy_seconds;                  /* under any load */
} fake_board_state;

static inline double fake_lagged_watts(double shown, double watts, double seconds, double lag) {
    return shown + (watts - shown) * (lag > 0 ? -expm1(-seconds / lag) : 1);
}

/* Lets time pass at the board's `watts`. Returns what its counter gains. */
static inline double fake_board_draw(fake_board_state *board, fake_board_lags lags,
                                     double seconds) {
    double before = board->counter_watts;
    board->counter_watts = fake_lagged_watts(before, board->watts, seconds, lags.counter);
    board->sample_watts =
        fake_lagged_watts(board->sample_watts, board->watts, seconds, lags.sample);
    /* A first-order lag holds back its output times its time constant. */
    double counted = board->watts * seconds - lags.counter * (board->counter_watts - before);
    board->joules += board->watts * seconds;
    board->counter_joules += counted;
    return counted;
}

#endif
