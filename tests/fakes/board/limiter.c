/* The power limit, as an H100 enforces it. Each process sees only its own work. */
#include "fakes/board/board.h"
#include "fakes/board/internal.h"

#include <math.h>

static const double quick_limit = 1.115; /* of the limit */
static const double swing_period = 0.95;
static const double swing_decay_seconds = 5;
/* A matrix product takes 4.7% longer for 10% less power. */
static const double slowdown_exponent = 0.38;

static struct { double since, until; } overloads[FAKE_BOARD_MAX_GPUS];

void fake_board_limit(int gpu, double start, double *seconds, double *watts_above_idle) {
    double delay = fake_board_number(gpu, "limiter", NAN);
    double limit = fake_board_number(gpu, "limit", 0);
    double idle = fake_board_number(gpu, "idle", 0);
    if (isnan(delay) || idle + *watts_above_idle <= limit)
        return;
    double reset_seconds = fake_board_number(gpu, "limiter_reset", 0.1);
    double first_swing = fake_board_number(gpu, "limiter_swing", 0);
    fake_board_lock();
    if (start > overloads[gpu].until + reset_seconds)
        overloads[gpu].since = start;
    double acted = start - overloads[gpu].since - delay;
    double swing =
        first_swing * exp(-acted / swing_decay_seconds) * sin(2 * M_PI * acted / swing_period);
    double allowed = limit * (acted < 0 ? quick_limit : fmin(1 - swing, quick_limit)) - idle;
    *seconds *= pow(fmax(*watts_above_idle / allowed, 1), slowdown_exponent);
    *watts_above_idle = fmin(*watts_above_idle, allowed);
    overloads[gpu].until = start + *seconds;
    fake_board_unlock();
}
