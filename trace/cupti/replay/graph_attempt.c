#include "cupti/replay/graph_attempt.h"

#include "base/text.h"
#include "cupti/replay/attempt.h"
#include "cupti/replay/gpu.h"
#include "log.h"
#include "replay/gate.h"
#include "replay/keys.h"
#include "replay/permit.h"

#include <stdio.h>

enum { MOST_FRUITLESS_ATTEMPTS = 3, REASON_BYTES = 512 };

typedef struct {
    ergi_step *steps;
    size_t end;                /* the first step that cannot be taken, or their count */
    char reason[REASON_BYTES]; /* why not */
    size_t taken;              /* the steps before this have run since memory was as saved */
    bool has_changed_memory;
    double accounted_until;
    bool is_lenient, has_settled_any;
    ergi_reach reach;
    ergi_snapshot snapshot;
    ergi_prelude prelude;
} graph_attempt;

static bool is_wanted(const ergi_step *step) {
    return step->shape && !step->is_disabled && ergi_keys_wants(step->shape);
}

static const ergi_step *first_wanted(const ergi_step *steps, size_t end) {
    for (size_t i = 0; i < end; i++)
        if (is_wanted(&steps[i]))
            return &steps[i];
    return NULL;
}

static void stop_at(graph_attempt *self, size_t index, const char *reason) {
    self->end = index;
    ERGI_COPY_STRING(self->reason, reason);
    ergi_log("step %zu of a graph cannot be taken: %s", index, reason);
}

static bool is_saved(const graph_attempt *self, ergi_extent extent) {
    return ergi_extents_bytes_after(&self->reach.memory, extent.start) >= extent.bytes;
}

/* Adds a kernel's variables to the reach, and makes its targets those of the reach. */
static const char *check_step(graph_attempt *self, ergi_step *step) {
    if (step->obstacle)
        return step->obstacle;
    if (step->type == ERGI_CU_GRAPH_NODE_TYPE_KERNEL) {
        ergi_launch launch = ergi_step_launch(step);
        return ergi_launch_find_reach(&launch, &self->reach);
    }
    if (step->type == ERGI_CU_GRAPH_NODE_TYPE_MEMSET && !is_saved(self, step->memset.extent))
        return "its CUDA graph sets memory that cannot be saved before it";
    const ergi_cu_copy_side *to = &step->copy.to;
    bool is_to_device =
        to->type == ERGI_CU_MEMORYTYPE_DEVICE || to->type == ERGI_CU_MEMORYTYPE_UNIFIED;
    if (step->type == ERGI_CU_GRAPH_NODE_TYPE_MEMCPY &&
        !(is_to_device && is_saved(self, (ergi_extent){to->device + to->x, step->copy.width})))
        return "its CUDA graph copies to memory that cannot be saved before it";
    return NULL;
}

static void find_end(graph_attempt *self) {
    const char *failure = ergi_reach_add_allocations(&self->reach);
    if (failure)
        stop_at(self, 0, failure);
    for (size_t i = 0; i < self->end; i++)
        if (!self->steps[i].is_disabled && (failure = check_step(self, &self->steps[i])))
            stop_at(self, i, failure);
}

static ergi_cu_result take_step(graph_attempt *self, ergi_step *step) {
    switch (step->is_disabled ? ERGI_CU_GRAPH_NODE_TYPE_EMPTY : step->type) {
    case ERGI_CU_GRAPH_NODE_TYPE_KERNEL: {
        ergi_launch launch = ergi_step_launch(step);
        ergi_prelude_add_launch(&self->prelude, &launch);
        return ergi_launch_again(&launch);
    }
    case ERGI_CU_GRAPH_NODE_TYPE_MEMSET:
        ergi_prelude_add_memset(&self->prelude, step->memset);
        return ergi_memset_again(step->memset);
    case ERGI_CU_GRAPH_NODE_TYPE_MEMCPY:
        ergi_prelude_clear(&self->prelude);
        return ergi_cuda_replay.cuMemcpy3DAsync_v2((const void *)&step->copy, ergi_replay_stream);
    default: return ERGI_CUDA_SUCCESS;
    }
}

static bool take_steps_before(graph_attempt *self, size_t index) {
    self->has_changed_memory = true;
    for (; self->taken < index; self->taken++) {
        const char *failure =
            ergi_gpu_check(take_step(self, &self->steps[self->taken]), "repeat a graph's step");
        if (failure) {
            stop_at(self, self->taken, failure);
            return false;
        }
    }
    return true;
}

static void restore(graph_attempt *self) {
    if (self->has_changed_memory)
        ergi_attempt_restore(&self->snapshot, "a CUDA graph");
    self->has_changed_memory = false;
    self->taken = 0;
    ergi_prelude_clear(&self->prelude);
}

/* All the attempt's time is in its records, so that none counts as the program's. */
static void account(graph_attempt *self, erg_channel_replay *result) {
    result->start = self->accounted_until;
    result->end = self->accounted_until = erg_now();
    ergi_permit_spend(result->end - result->start);
}

static void replay(graph_attempt *self, const ergi_launch *launch, ergi_repair *repair,
                   erg_channel_replay *result) {
    char failure[REASON_BYTES];
    const char *found = ergi_attempt_plan(launch, repair, &self->reach, &self->prelude, result);
    double start = result->steady_start = result->steady_end = erg_now();
    if (!found)
        found = ergi_attempt_loop(launch, repair, result);
    double loop_seconds = erg_now() - start;
    ERGI_COPY_STRING(failure, found ? found : "");
    restore(self);
    account(self, result);
    ergi_permit_note_overhead(result->end - result->start - loop_seconds);
    ergi_keys_settle(result, found ? failure : NULL);
    ergi_keys_choose_again(ergi_permit_seconds_left(), ergi_permit_overhead());
    self->has_settled_any = true;
}

/* Its first launch tells its key. Unless that is wanted, the steps go on from there. */
static void try_step(graph_attempt *self, size_t index) {
    ergi_step *step = &self->steps[index];
    if (!take_steps_before(self, index))
        return;
    ergi_launch launch = ergi_step_launch(step);
    ergi_repair repair = {0};
    erg_channel_replay result = {0};
    double seconds = 0;
    const char *failure = check_step(self, step);
    if (!failure)
        failure = ergi_repair_begin(&repair, &self->reach.targets);
    if (!failure)
        failure = ergi_attempt_time(&launch, &seconds);
    self->taken++;
    if (failure)
        stop_at(self, index, failure);
    else if (ergi_keys_match_duration(step->shape, seconds, self->is_lenient, &result))
        replay(self, &launch, &repair, &result);
    else
        ergi_prelude_add_launch(&self->prelude, &launch);
    ergi_repair_free(&repair);
}

static void try_steps(graph_attempt *self) {
    const char *failure = ergi_snapshot_save(&self->snapshot, &self->reach.memory);
    for (size_t i = 0; i < self->end && !ergi_permit_obstacle(); i++) {
        ergi_step *step = &self->steps[i];
        if (!is_wanted(step))
            continue;
        if (failure)
            ergi_keys_refuse_in_graphs(step->shape, failure);
        else if (ergi_is_setup_kernel(step->launch->name))
            ergi_keys_refuse_in_graphs(step->shape, ERGI_ONLY_PREPARES);
        else
            try_step(self, i);
    }
    restore(self);
    ergi_snapshot_free(&self->snapshot);
}

static void refuse_from(const ergi_graph *graph, size_t first, const char *reason) {
    for (size_t i = first; i < graph->steps.count; i++)
        if (graph->steps.items[i].shape)
            ergi_keys_refuse_in_graphs(graph->steps.items[i].shape, reason);
}

static void refuse_rest(const graph_attempt *self, const ergi_graph *graph) {
    char reason[2 * REASON_BYTES];
    const ergi_step *last = &self->steps[self->end];
    if (last->shape) {
        ergi_keys_refuse_in_graphs(last->shape, self->reason);
        snprintf(
            reason, sizeof reason, "it follows %.100s in its CUDA graph, and of that kernel: %s",
            last->launch && last->launch->name ? last->launch->name : "a kernel", self->reason);
    }
    refuse_from(graph, self->end, last->shape ? reason : self->reason);
}

/* Keys that are chosen later get their turn, unless one that runs elsewhere would keep it busy. */
static void give_up(ergi_graph *graph) {
    refuse_from(graph, 0, ERGI_NO_SUCH_LAUNCH);
    graph->fruitless_attempts = 0;
    if (first_wanted(graph->steps.items, graph->steps.count))
        graph->obstacle = "no kernel of its CUDA graph took this long when it ran alone";
}

static void attempt(ergi_graph *graph, uint64_t wanted_shape) {
    graph_attempt self = {graph->steps.items, graph->steps.count, .accounted_until = erg_now(),
                          .is_lenient = graph->fruitless_attempts > 0};
    find_end(&self);
    if (first_wanted(self.steps, self.end))
        try_steps(&self);
    if (self.end < graph->steps.count && !ergi_permit_obstacle())
        refuse_rest(&self, graph);
    ergi_reach_free(&self.reach);
    erg_channel_replay rest = {0};
    account(&self, &rest);
    ergi_keys_send_pause(wanted_shape, &rest);
    bool is_fruitless = !self.has_settled_any && first_wanted(self.steps, graph->steps.count);
    graph->fruitless_attempts = is_fruitless ? graph->fruitless_attempts + 1 : 0;
    if (graph->fruitless_attempts == MOST_FRUITLESS_ATTEMPTS)
        give_up(graph);
    ergi_keys_choose_again(ergi_permit_seconds_left(), ergi_permit_overhead());
}

void ergi_graph_attempt(ergi_cu_context context, ergi_graph *graph) {
    const ergi_step *wanted = first_wanted(graph->steps.items, graph->steps.count);
    if (!wanted)
        return;
    if (graph->obstacle) {
        refuse_from(graph, 0, graph->obstacle);
        return;
    }
    const char *obstacle = ergi_permit_obstacle();
    if (!obstacle)
        obstacle = ergi_attempt_hold(context);
    if (!obstacle) {
        attempt(graph, wanted->shape);
        ergi_gate_open();
    }
    for (size_t i = 0; obstacle && i < graph->steps.count; i++)
        ergi_keys_note_obstacle(graph->steps.items[i].shape, obstacle);
}
