#include "cupti/replay/attempt.h"

#include "base/text.h"
#include "cupti/replay/gpu.h"
#include "cupti/replay/nccl.h"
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

static struct looped_launch {
    const ergi_launch *launch;
    const ergi_repair *repair; /* or NULL */
} looped;

static bool stop_on(const char *failure) {
    if (failure)
        ergi_permit_stop(failure);
    return failure;
}

static bool drain(ergi_cu_context context) {
    double seconds = fmax(ergi_permit_seconds_left(), least_drain_seconds);
    return !stop_on(ergi_gpu_drain(context, erg_now() + seconds));
}

static void tell_of_waiting_peers(void) {
    static bool has_told;
    if (!has_told && ergi_nccl_has_launched())
        ergi_notify("replay_held_peers",
                    "while one rank replayed, the others waited in NCCL's kernels, whose time and "
                    "energy are too high by that, and so is the total; take those from a run "
                    "without loops, such as a second one with --replay");
    has_told |= ergi_nccl_has_launched();
}

const char *ergi_attempt_hold(ergi_cu_context context) {
    double asked = erg_now();
    if (!ergi_gate_close(asked + gate_seconds)) {
        ergi_permit_spend(erg_now() - asked);
        return "another thread stayed inside a CUDA call whenever it was launched";
    }
    const char *refusal = ergi_permit_obstacle();
    if (!refusal && (stop_on(ergi_gpu_prepare(context)) || !drain(context)))
        refusal = "replay stopped";
    if (refusal)
        ergi_gate_open();
    else
        tell_of_waiting_peers();
    return refusal;
}

const char *ergi_attempt_begin(ergi_cu_context context, const ergi_launch *launch, uint64_t shape) {
    const char *refusal = ergi_attempt_hold(context);
    if (refusal)
        return refusal;
    current = (struct attempt){context, *launch, shape, .start = erg_now()};
    const char *obstacle = ergi_reach_add_allocations(&current.reach);
    if (!obstacle)
        obstacle = ergi_launch_find_reach(launch, &current.reach);
    if (!obstacle)
        obstacle = ergi_repair_begin(&current.repair, &current.reach.targets);
    ERGI_COPY_STRING(current.obstacle, obstacle ? obstacle : "");
    current.own_seconds = erg_now() - current.start;
    return NULL;
}

static const char *launch_again(void) {
    ergi_cu_result result = looped.repair ? ergi_repair_apply(looped.repair) : ERGI_CUDA_SUCCESS;
    return ergi_gpu_check(result ? result : ergi_launch_again(looped.launch), "repeat the launch");
}

static const char *wait_for_launches(void) {
    return ergi_gpu_check(ergi_cuda.cuStreamSynchronize(ergi_replay_stream), "repeat the launch");
}

static void flush(void) {
    ergi_cupti.cuptiActivityFlushAll(0);
}

static const ergi_looped_work work = {launch_again, wait_for_launches, flush};

const char *ergi_attempt_time(const ergi_launch *launch, double *seconds) {
    looped = (struct looped_launch){launch, NULL};
    const char *failure = ergi_loop_time_one(&work, seconds);
    looped = (struct looped_launch){0};
    return failure;
}

const char *ergi_attempt_plan(const ergi_launch *launch, ergi_repair *repair,
                              const ergi_reach *reach, const ergi_prelude *prelude,
                              const erg_channel_replay *result) {
    ergi_log("replaying %.200s", launch->name);
    if (ergi_loop_seconds(result->original_seconds, ergi_keys_is_brief(result->key)) >
        ergi_permit_seconds_left())
        return ERGI_OUT_OF_TIME;
    return ergi_repair_plan(repair, reach, prelude, result->original_seconds);
}

const char *ergi_attempt_loop(const ergi_launch *launch, const ergi_repair *repair,
                              erg_channel_replay *result) {
    looped = (struct looped_launch){launch, repair};
    const char *failure = ergi_loop_run(&work, ergi_keys_is_brief(result->key), result);
    looped = (struct looped_launch){0};
    return failure;
}

void ergi_attempt_restore(const ergi_snapshot *snapshot, const char *name) {
    const char *failure = ergi_snapshot_restore(snapshot);
    if (stop_on(failure))
        ergi_notify("replay_damage", "replaying %.200s has spoilt the program's results: %s", name,
                    failure);
}

static void save_loop_and_restore(erg_channel_replay *result) {
    ergi_snapshot snapshot;
    const char *failure = ergi_snapshot_save(&snapshot, &current.reach.memory);
    bool is_saved = !failure;
    double saved = erg_now();
    if (is_saved)
        failure = ergi_attempt_loop(&current.launch, &current.repair, result);
    ERGI_COPY_STRING(current.obstacle, failure ? failure : "");
    double loop_seconds = erg_now() - saved;
    if (is_saved)
        ergi_attempt_restore(&snapshot, current.launch.name);
    ergi_snapshot_free(&snapshot);
    result->end = erg_now();
    ergi_permit_note_overhead(result->end - result->start - loop_seconds);
}

static void replay(erg_channel_replay *result, const ergi_prelude *prelude) {
    if (!current.obstacle[0]) {
        const char *obstacle =
            ergi_attempt_plan(&current.launch, &current.repair, &current.reach, prelude, result);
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
