#include "merge/claims.h"

#include "profile/result.h"
#include "render/energy.h"

#include <math.h>

cli_claims cli_claims_create(void) {
    return (cli_claims){.balance = cli_balance_create(), .until = -INFINITY, .scale = 1};
}

void cli_claims_add(cli_claims *self, const cli_part *part, const cli_profiled_device *device) {
    cli_balance own = cli_balance_of(device);
    cli_balance_add(&self->balance, &own);
    self->is_profiled = true;
    if (!(device->work.seconds > 0))
        return;
    self->is_contended |= part->start < self->until;
    self->until = fmax(self->until, part->stop);
    self->ranks++;
}

double cli_claims_doubt(const cli_claims *self, double joules) {
    return self->is_contended ? joules * (1 - 1 / (double)self->ranks) : 0;
}

static void leave_out_replay(cli_node_device *gpu, const erg_energy *replay) {
    for (size_t i = 0; i < gpu->watch_count; i++)
        gpu->watches[i].counted_joules *= 1 - replay->joules / gpu->energy.joules;
    cli_leave_out_replay(&gpu->energy, replay);
}

/* To a rank, the other ranks' work is idle time, so theirs cannot be added up: it is what the work
 * leaves. How much of the ranks' work overlapped is unknown, and so is the time that it leaves. */
static erg_energy idle_beside(const erg_energy *work, const erg_energy *total, bool is_contended) {
    erg_energy idle = *total;
    idle.peak_watts = NAN;
    idle.method = isnan(total->joules) ? ERG_METHOD_NONE : ERG_METHOD_ATTRIBUTED;
    if (!(work->joules > 0))
        return idle;
    idle.joules -= fmin(work->joules, total->joules);
    idle.joules_error = hypot(total->joules_error, work->joules_error);
    idle.seconds = is_contended ? NAN : fmax(total->seconds - work->seconds, 0);
    idle.mean_watts = idle.joules / idle.seconds;
    idle.idle_watts = work->idle_watts;
    double dynamic = idle.joules - idle.idle_watts * idle.seconds;
    idle.dynamic_joules = dynamic < 0 ? 0 : dynamic;
    return idle;
}

cli_balance cli_claims_settle(cli_claims *self, cli_node_device *gpu) {
    cli_balance sum = self->balance;
    if (!self->is_profiled)
        return sum;
    if (self->is_contended) {
        self->scale = fmin(1, gpu->energy.joules / sum.work.joules);
        sum.work.joules_error += cli_claims_doubt(self, sum.work.joules);
        double *amounts[] = {&sum.work.joules,     &sum.work.dynamic_joules, &sum.work.mean_watts,
                             &sum.work.idle_watts, &sum.unresolved_joules,   NULL};
        for (double **amount = amounts; *amount; amount++)
            **amount *= self->scale;
        sum.replay = unknown_energy(NAN);
    } else if (sum.replay.seconds > 0) {
        leave_out_replay(gpu, &sum.replay);
    }
    sum.idle = idle_beside(&sum.work, &gpu->energy, self->is_contended);
    return sum;
}
