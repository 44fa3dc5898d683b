#include "cupti/replay/attempt.h"

#include "base/text.h"
#include "cupti/replay/gpu.h"
#include "cupti/replay/snapshot.h"
#include "cupti/subscription.h"
#include "log.h"
#include "replay/gate.h"
#include "replay/keys.h"
#include "replay/loop.h"
#include "replay/permit.h"

#include <math.h>

static const double gate_seconds = 1;
static const double least_drain_seconds = 1;

/* The gate lets only one thread at it. */
static struct attempt {
    ergi_cu_context context;
    ergi_launch launch;
    uint64_t shape;
    double start;
    double own_seconds; /* spent before the program's launch */
    ergi_reach reach;
    ergi_repair repair;
    char obstacle[512]; /* why the launch cannot be replayed, if it turns out to be wanted */
} current;

static bool stop_on(const char *failure) {
    if (failure)
        ergi_permit_stop(failure);
    return failure;
}

static bool drain(ergi_cu_context context) {
    double seconds = fmax(ergi_permit_seconds_left(), least_drain_seconds);
    return !stop_on(ergi_gpu_drain(context, erg_now() + seconds));
}

const char *ergi_attempt_begin(ergi_cu_context context, const ergi_launch *launch, uint64_t shape) {
    double asked = erg_now();
    if (!ergi_gate_close(asked + gate_seconds)) {
        ergi_permit_spend(erg_now() - asked);
        return "another thread stayed inside a CUDA call whenever it was launched";
    }
    const char *refusal = ergi_permit_obstacle();
    if (!refusal && (stop_on(ergi_gpu_prepare(context)) || !drain(context)))
        refusal = "replay stopped";
    if (refusal) {
        ergi_gate_open();
        return refusal;
    }
    current = (struct attempt){context, *launch, shape, .start = erg_now()};
    const char *obstacle = ergi_launch_find_reach(launch, &current.reach);
    if (!obstacle)
        obstacle = ergi_repair_begin(&current.repair, &current.reach.targets);
    ERGI_COPY_STRING(current.obstacle, obstacle ? obstacle : "");
    current.own_seconds = erg_now() - current.start;
    return NULL;
}

static const char *launch_again(void) {
    ergi_cu_result result = ergi_repair_apply(&current.repair);
    return ergi_gpu_check(result ? result : ergi_launch_again(&current.launch),
                          "repeat the launch");
}

static const char *wait_for_launches(void) {
    return ergi_gpu_check(ergi_cuda.cuStreamSynchronize(ergi_replay_stream), "repeat the launch");
}

static void flush(void) {
    ergi_cupti.cuptiActivityFlushAll(0);
}

static void save_loop_and_restore(erg_channel_replay *result) {
    ergi_cu_pointer snapshot = 0;
    const char *failure = ergi_snapshot_save(&current.reach.memory, &snapshot);
    bool is_saved = !failure;
    double saved = erg_now();
    if (is_saved)
        failure =
            ergi_loop_run(&(ergi_looped_work){launch_again, wait_for_launches, flush}, result);
    ERGI_COPY_STRING(current.obstacle, failure ? failure : "");
    double looped = erg_now();
    failure = is_saved ? ergi_snapshot_restore(&current.reach.memory, snapshot) : NULL;
    if (stop_on(failure))
        ergi_notify("replay_damage", "replaying %.200s has spoilt the program's results: %s",
                    current.launch.name, failure);
    result->end = erg_now();
    ergi_permit_note_overhead(result->end - result->start - (looped - saved));
}

static void replay(erg_channel_replay *result, const ergi_prelude *prelude) {
    ergi_log("replaying %.200s", current.launch.name);
    if (ergi_loop_seconds(result->original_seconds) > ergi_permit_seconds_left())
        ERGI_COPY_STRING(current.obstacle, ERGI_OUT_OF_TIME);
    if (!current.obstacle[0]) {
        const char *obstacle =
            ergi_repair_plan(&current.repair, &current.reach, prelude, result->original_seconds);
        ERGI_COPY_STRING(current.obstacle, obstacle ? obstacle : "");
    }
    if (current.obstacle[0])
        result->end = result->start;
    else
        save_loop_and_restore(result);
    ergi_keys_settle(result, current.obstacle[0] ? current.obstacle : NULL);
}

void ergi_attempt_end(bool is_launched, const ergi_prelude *prelude) {
    bool has_run = is_launched && drain(current.context);
    double start = erg_now();
    bool is_wanted = false;
    if (has_run) {
        flush();
        erg_channel_replay result = {.start = start, .steady_start = start, .steady_end = start};
        is_wanted = ergi_keys_match(current.shape, current.start, &result);
        if (is_wanted)
            replay(&result, prelude);
    }
    ergi_repair_free(&current.repair);
    ergi_reach_free(&current.reach);
    ergi_permit_spend(current.own_seconds + erg_now() - start);
    if (is_wanted)
        ergi_keys_choose_again(ergi_permit_seconds_left(), ergi_permit_overhead());
    ergi_gate_open();
}
