#include "analysis/causes.h"

#include "common/arena.h"

#include <math.h>

void causes_set(energy_row *row, energy_causes parts) {
    double dynamic = fmin(row->energy.dynamic_joules, row->energy.joules);
    double sum = 0;
    for (int cause = CAUSE_IDLE + 1; cause < CAUSE_COUNT; cause++)
        sum += parts.joules[cause];
    row->causes = NULL;
    if (!isfinite(sum + row->energy.joules + row->energy.dynamic_joules))
        return;
    for (int cause = CAUSE_IDLE + 1; cause < CAUSE_COUNT; cause++)
        parts.joules[cause] =
            dynamic * (sum > 0 ? parts.joules[cause] / sum : cause == CAUSE_UNKNOWN);
    parts.joules[CAUSE_IDLE] = row->energy.joules - dynamic;
    parts.method = ERG_METHOD_MODELLED;
    row->causes = arena_copy(&parts, sizeof parts);
}

void causes_rescale(energy_row *row) {
    if (row->causes)
        causes_set(row, *row->causes);
}

void causes_add(energy_row *sum, const energy_row *rows, size_t count) {
    energy_causes parts = {0};
    bool has_any = false;
    for (const energy_row *row = rows; row < rows + count; row++) {
        has_any |= row->causes != NULL;
        for (int cause = 0; cause < CAUSE_COUNT && row->causes; cause++)
            parts.joules[cause] += row->causes->joules[cause];
        if (!row->causes)
            parts.joules[CAUSE_UNKNOWN] += fmax(row->energy.dynamic_joules, 0);
    }
    if (has_any)
        causes_set(sum, parts);
}
