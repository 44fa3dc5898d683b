/* The power limit, as an H100 enforces it. Each process sees only its own work. */
#include "fakes/board/board.h"
#include "fakes/board/internal.h"

#include <math.h>

static const double quick_limit = 1.115; /* of the limit */
static const double ramp_seconds = 0.2;
static const double recovery_seconds = 0.1;
/* From 780 to 700 W, a matrix product takes 4.6% longer. */
static const double slowdown_exponent = 0.35;

static struct { double since, until; } overloads[FAKE_BOARD_MAX_GPUS];

void fake_board_limit(int gpu, double start, double *seconds, double *watts_above_idle) {
    double delay = fake_board_number(gpu, "limiter", NAN);
    double limit = fake_board_number(gpu, "limit", 0);
    double idle = fake_board_number(gpu, "idle", 0);
    if (isnan(delay) || idle + *watts_above_idle <= limit)
        return;
    fake_board_lock();
    if (start > overloads[gpu].until + recovery_seconds)
        overloads[gpu].since = start;
    double acted = fmin(fmax((start - overloads[gpu].since - delay) / ramp_seconds, 0), 1);
    double allowed = limit * (quick_limit + acted * (1 - quick_limit)) - idle;
    *seconds *= pow(fmax(*watts_above_idle / allowed, 1), slowdown_exponent);
    *watts_above_idle = fmin(*watts_above_idle, allowed);
    overloads[gpu].until = start + *seconds;
    fake_board_unlock();
}
