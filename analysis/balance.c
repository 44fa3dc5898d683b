#include "analysis/balance.h"

#include "analysis/causes.h"
#include "analysis/rows.h"

#include <math.h>

/* The part of the energy from which it is worth a warning. */
#define NOTABLE_UNTRACED 0.05

gpu_balance balance_of(const profiled_device *device) {
    gpu_balance self = {row_of(device->work), row_of(device->idle), row_of(device->replay),
                        device->result.aliasing_joules};
    if (device->work.joules > 0) {
        self.work.closure = device->result.closure;
        self.work.unresolved_share = device->result.unresolved_share;
        self.work.replayed_share = device->result.replayed_share;
        self.work.remembered_share = device->remembered_seconds / device->launch_seconds;
    }
    self.work.sampling_joules = device->sampling.joules;
    self.work.sampling_joules_error = device->sampling.error;
    const erg_energy *work = &device->work, *untraced = &device->untraced;
    self.work.traced_share = 1 - untraced->seconds / work->seconds;
    if (untraced->seconds > 0 && work->joules > untraced->joules) {
        double unresolved = self.work.unresolved_share * work->joules -
                            (untraced->warnings & ERG_WARNING_TIME_SHARED ? untraced->joules : 0);
        self.work.unresolved_share = fmin(unresolved / (work->joules - untraced->joules), 1);
        self.work.replayed_share = fmin(self.work.replayed_share / self.work.traced_share, 1);
    }
    if (device->has_causes) {
        causes_set(&self.work, device->causes);
        causes_set(&self.idle, (energy_causes){0});
    }
    return self;
}

void balance_leave_out_replay(erg_energy *total, const erg_energy *replay) {
    if (!(replay->seconds > 0))
        return;
    double unseen_seconds = total->seconds * (1 - total->coverage);
    total->seconds -= replay->seconds;
    total->joules -= replay->joules;
    total->board_joules = fdim(total->board_joules, fmax(replay->board_joules, replay->joules));
    total->joules_error = hypot(total->joules_error, replay->joules_error);
    if (!isnan(total->dynamic_joules))
        total->dynamic_joules = fmax(0, total->dynamic_joules - replay->dynamic_joules);
    total->mean_watts = total->joules / (total->seconds - unseen_seconds);
    total->peak_watts = fmax(total->peak_watts, total->mean_watts);
}

void balance_refine(erg_energy *total, const gpu_balance *balance) {
    total->joules_error = hypot(total->joules_error, balance->aliasing_joules);
    total->joules_shared_error = hypot(total->joules_shared_error, balance->aliasing_joules);
    double dynamic = balance->work.energy.dynamic_joules + balance->idle.energy.dynamic_joules;
    if (balance->work.energy.joules > 0 && !isnan(dynamic) && !energy_is_shared(total)) {
        total->idle_watts = balance->work.energy.idle_watts;
        total->dynamic_joules = dynamic;
    }
}

void balance_add(energy_result *result, const gpu_balance *balance) {
    const energy_row *rows[] = {&balance->work, &balance->idle, &balance->replay};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (!isnan(rows[i]->energy.joules))
            table_add(&result->tables[TABLE_WORK + i], rows[i]);
}

static void add_up(energy_result *result, table_id id, bool is_shown) {
    row_table *table = &result->tables[id];
    energy_row sum = rows_add(table->rows, table->count, IN_TURN);
    table->count = 0;
    if (is_shown)
        table_add(table, &sum);
}

void balance_finish(energy_result *result, row_grouping grouping, bool is_replayed) {
    energy_row *total = result_total(result);
    bool has_work = result->tables[TABLE_KERNELS].count > 0;
    result->shape |= IN_PROFILE;
    result->grouping = grouping_name(grouping);
    add_up(result, TABLE_WORK, has_work);
    add_up(result, TABLE_IDLE, has_work);
    add_up(result, TABLE_REPLAY, has_work && is_replayed);
    FOR_TABLES (id) {
        if (!(table_specs[id].shape & (IN_PART | IN_WORK)))
            continue;
        FOR_ROWS (row, &result->tables[id]) {
            row->share = row->energy.joules / total->energy.joules;
            causes_rescale(row);
        }
        table_sort(&result->tables[id]);
    }
    if (!has_work)
        return;
    const energy_row *work = result_row(result, TABLE_WORK), *idle = result_row(result, TABLE_IDLE);
    causes_add(total, (energy_row[]){*work, *idle}, 2);
    total->sampling_joules = work->sampling_joules;
    total->sampling_joules_error = work->sampling_joules_error;
    total->closure = work->closure;
    total->unresolved_share = work->unresolved_share;
    total->traced_share = 1 - work->energy.seconds * (1 - work->traced_share) /
                                  (work->energy.seconds + fmax(idle->energy.seconds, 0));
    if (is_replayed) {
        result_row(result, TABLE_REPLAY)->replayed_share = work->replayed_share;
        result_row(result, TABLE_REPLAY)->remembered_share = work->remembered_share;
    }
    if (idle->energy.dynamic_joules >
        NOTABLE_UNTRACED * (idle->energy.joules + work->energy.joules))
        warnings_add(&result->warnings, UNTRACED_WORK,
                     "%s of the idle energy is above idle power: work that was not traced, such as "
                     "another process's, may have run",
                     spell_quantity(idle->energy.dynamic_joules, "J").text);
}
