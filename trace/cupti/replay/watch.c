#include "cupti/replay/watch.h"

#include "cupti/replay/attempt.h"
#include "cupti/replay/gpu.h"
#include "cupti/replay/graph_attempt.h"
#include "cupti/replay/modules.h"
#include "cupti/replay/nccl.h"
#include "replay/gate.h"
#include "replay/keys.h"
#include "replay/loop.h"
#include "replay/permit.h"
#include "replay/replay.h"

#include <fnmatch.h>
#include <stdatomic.h>
#include <string.h>

enum {
    UNSEEN,
    HELD,
    WORK,
    LAUNCH_GRAPH,
    LAUNCH,
    LAUNCH_EX,
    LAUNCH_COOPERATIVE,
    MEMSET_BYTES,
    MEMSET_WORDS,
    ALLOCATE,
    ALLOCATE_PITCH,
    MAP,
    UNMAP,
    FREE,
    BEGIN_CAPTURE,
    END_CAPTURE,
    SHARE,
    EXPORT,
    RETAIN,
    BIND,
    ALLOCATE_OTHER,
    INSTANTIATE,
    DESTROY_GRAPH,
    UPDATE_GRAPH, /* and all after it */
    UPDATE_KERNEL,
    UPDATE_KERNEL_V1,
    UPDATE_COPY,
    UPDATE_MEMSET,
    UPDATE_CHILD,
    UPDATE_NODE,
    ENABLE_NODE,
    UPDATE_OTHER,
};

/* The first pattern that fits counts. */
static const struct {
    const char *pattern;
    uint8_t role;
} roles[] = {
    {"cuLaunchKernel?(_ptsz)", LAUNCH},
    {"cuLaunchKernelEx?(_ptsz)", LAUNCH_EX},
    {"cuMemsetD8@(_v2|Async)*", MEMSET_BYTES},
    {"cuMemsetD32@(_v2|Async)*", MEMSET_WORDS},
    {"cuMemAlloc@(_v2|Async|FromPoolAsync)?(_ptsz)", ALLOCATE},
    {"cuMemAllocPitch_v2", ALLOCATE_PITCH},
    {"cuMemMap", MAP},
    {"cuMemUnmap", UNMAP},
    {"cuMemFree@(_v2|Async)?(_ptsz)", FREE},
    {"cuStreamBeginCapture*", BEGIN_CAPTURE},
    {"cuStreamEndCapture*", END_CAPTURE},
    {"cu@(IpcGetMemHandle|MemGetHandleForAddressRange)", EXPORT},
    {"cuMemRetainAllocationHandle", RETAIN},
    {"cuMulticastBindAddr", BIND},
    {"cu@(Ipc@(Get|Open)Mem|Mem?(Pool)@(Export|Import)|CtxEnablePeer|ImportExternalMem|"
     "MulticastBind)*",
     SHARE},
    {"cu@(MemAllocManaged|SurfObjectCreate)", ALLOCATE_OTHER},
    {"cuLaunchCooperativeKernel?(_ptsz)", LAUNCH_COOPERATIVE},
    {"cuGraphLaunch?(_ptsz)", LAUNCH_GRAPH},
    {"cuGraphInstantiate?(_v2|WithFlags|WithParams)?(_ptsz)", INSTANTIATE},
    {"cuGraphExecDestroy", DESTROY_GRAPH},
    {"cuGraphExecUpdate?(_v2)", UPDATE_GRAPH},
    {"cuGraphExecKernelNodeSetParams_v2", UPDATE_KERNEL},
    {"cuGraphExecKernelNodeSetParams", UPDATE_KERNEL_V1},
    {"cuGraphExecMemcpyNodeSetParams", UPDATE_COPY},
    {"cuGraphExecMemsetNodeSetParams", UPDATE_MEMSET},
    {"cuGraphExecChildGraphNodeSetParams", UPDATE_CHILD},
    {"cuGraphExecNodeSetParams", UPDATE_NODE},
    {"cuGraphNodeSetEnabled", ENABLE_NODE},
    {"cuGraphExec@(Event|Host)*", HELD},
    {"cuGraphExec!(*Get*)", UPDATE_OTHER},
    {"cu@(Launch|GraphLaunch|Memcpy|Memset)*", WORK},
    {"cu@(*Get*|*Query*|*Synchronize*|StreamIsCapturing*)", UNSEEN},
    {"cu@(Mem|Stream|Graph|Module|Library|Array|CtxDestroy|DevicePrimaryCtxRe@(lease|set))*", HELD},
};

static const char *const no_memory = "the host is out of memory";

static bool is_on;
static _Atomic(ergi_cu_context) working_context;
static _Thread_local bool is_attempting;
static _Thread_local ergi_prelude prelude;

bool ergi_replay_start_watching(void) {
    is_on = ergi_replay_start();
    if (is_on)
        ergi_nccl_start();
    if (is_on && ergi_gpu_load())
        ergi_permit_stop(ergi_gpu_load());
    return is_on;
}

uint8_t ergi_replay_role_of(const char *call_name) {
    for (size_t i = 0; is_on && i < ERGI_COUNT_OF(roles); i++)
        if (fnmatch(roles[i].pattern, call_name, FNM_EXTMATCH) == 0)
            return roles[i].role;
    return UNSEEN;
}

/* Another context's work would go on, and could write to this one's memory. */
static void note_context(ergi_cu_context context) {
    ergi_cu_context known = NULL;
    if (context && context != working_context &&
        !atomic_compare_exchange_strong(&working_context, &known, context) && known != context)
        ergi_permit_stop("the process works in more than one CUDA context");
}

static bool is_launch(uint8_t role) {
    return role >= LAUNCH && role <= LAUNCH_COOPERATIVE;
}

static ergi_launch launch_of(uint8_t role, const ergi_cupti_call *call) {
    return ergi_launch_of_call(call, role == LAUNCH      ? ERGI_LAUNCH_PLAIN
                                     : role == LAUNCH_EX ? ERGI_LAUNCH_EXTENDED
                                                         : ERGI_LAUNCH_COOPERATIVE);
}

static void before_launch(uint8_t role, const ergi_cupti_call *call) {
    if (!call->symbol || !call->context || ergi_permit_reason_to_stop())
        return;
    if (strstr(call->symbol, "nvshmem"))
        ergi_permit_stop("the program communicates with other GPUs, which may write to its memory");
    bool communicates = ergi_is_nccl_kernel(call->symbol);
    if (communicates)
        ergi_nccl_note_launch();
    if (!ergi_keys_has_chosen())
        return;
    ergi_launch launch = launch_of(role, call);
    const ergi_cu_geometry *size = &launch.configuration.geometry;
    uint64_t shape = ergi_shape_of(launch.name, size->grid, size->block, size->shared_bytes);
    if (!ergi_keys_wants(shape))
        return;
    if (communicates) {
        ergi_keys_refuse(shape, ERGI_COMMUNICATES);
        return;
    }
    const char *obstacle =
        ergi_is_setup_kernel(launch.name) ? ERGI_ONLY_PREPARES : ergi_permit_obstacle();
    if (!obstacle)
        obstacle = ergi_attempt_begin(call->context, &launch, shape);
    is_attempting = !obstacle;
    if (obstacle)
        ergi_keys_note_obstacle(shape, obstacle);
}

static void before_graph_launch(const ergi_cupti_call *call) {
    if (!call->context || !ergi_keys_has_chosen() || ergi_permit_reason_to_stop())
        return;
    ergi_graph *graph = ergi_graph_find(*(const ergi_cu_executable *)call->parameters);
    if (graph)
        ergi_graph_attempt(call->context, graph);
}

static void update_node(ergi_graph *graph, uint8_t role, const ergi_cu_update_node_call *call) {
    const ergi_cu_any_node *any = call->parameters;
    ergi_cu_node node = call->node;
    switch (role) {
    case UPDATE_KERNEL_V1:
        ergi_graph_update_node(
            graph, node, ERGI_CU_GRAPH_NODE_TYPE_KERNEL,
            &(ergi_cu_kernel_node_v2){.launch = *(const ergi_cu_kernel_node *)call->parameters});
        break;
    case UPDATE_KERNEL:
        ergi_graph_update_node(graph, node, ERGI_CU_GRAPH_NODE_TYPE_KERNEL, call->parameters);
        break;
    case UPDATE_COPY:
        ergi_graph_update_node(graph, node, ERGI_CU_GRAPH_NODE_TYPE_MEMCPY, call->parameters);
        break;
    case UPDATE_MEMSET:
        ergi_graph_update_node(graph, node, ERGI_CU_GRAPH_NODE_TYPE_MEMSET, call->parameters);
        break;
    case UPDATE_CHILD:
        ergi_graph_update_node(graph, node, ERGI_CU_GRAPH_NODE_TYPE_GRAPH, &call->child);
        break;
    case UPDATE_NODE:
        ergi_graph_update_node(graph, node, any->type,
                               any->type == ERGI_CU_GRAPH_NODE_TYPE_MEMCPY
                                   ? (const void *)&any->transfer.copy
                                   : &any->kernel);
        break;
    default: ergi_graph_enable_node(graph, node, call->is_enabled);
    }
}

/* Reading a graph takes time, which is spent only while there can still be a replay. */
static void after_graph_call(uint8_t role, const void *parameters, bool has_failed) {
    const ergi_cu_instantiate_call *made = parameters;
    const ergi_cu_update_call *change = parameters;
    if (ergi_permit_is_over() || (role == INSTANTIATE && has_failed))
        return;
    ergi_graph *graph = role >= UPDATE_GRAPH ? ergi_graph_find(change->executable) : NULL;
    if (role == INSTANTIATE)
        ergi_graph_add(*made->executable, made->graph);
    else if (graph && (role == UPDATE_OTHER || has_failed))
        ergi_graph_lose_track(graph);
    else if (graph && role == UPDATE_GRAPH)
        ergi_graph_update(graph, change->graph);
    else if (graph)
        update_node(graph, role, parameters);
}

/* NCCL may share its own memory. `pointer` is 0 for a call that names none. */
static void note_sharing(ergi_cu_pointer pointer) {
    if (!ergi_nccl_is_calling())
        ergi_permit_stop("the program shares GPU memory with other processes or GPUs");
    else if (ergi_allocations_contain(pointer))
        ergi_permit_stop("NCCL lets other GPUs write to the program's own buffers");
}

static void note_memset(const ergi_cu_memset_call *call, bool is_of_words) {
    ergi_extent extent = {call->to, call->count * (is_of_words ? sizeof call->value.word : 1)};
    uint32_t value = is_of_words ? call->value.word : call->value.byte;
    ergi_prelude_add_memset(&prelude, (struct ergi_memset){extent, value, is_of_words});
}

static void note_allocation(ergi_cu_pointer start, size_t bytes) {
    if (ergi_nccl_is_calling())
        ergi_allocations_remove((ergi_extent){start, bytes});
    else if (!ergi_allocations_add((ergi_extent){start, bytes}))
        ergi_permit_stop(no_memory);
}

static void after_success(uint8_t role, const void *parameters) {
    const ergi_cu_allocate_call *allocation = parameters;
    const ergi_cu_allocate_pitch_call *rows = parameters;
    const ergi_cu_map_call *mapping = parameters;
    switch (role) {
    case MEMSET_BYTES:
    case MEMSET_WORDS: note_memset(parameters, role == MEMSET_WORDS); break;
    case ALLOCATE: note_allocation(*allocation->pointer, allocation->bytes); break;
    case ALLOCATE_PITCH: note_allocation(*rows->pointer, *rows->pitch * rows->height); break;
    case MAP: note_allocation(mapping->pointer, mapping->bytes); break;
    case BEGIN_CAPTURE: ergi_permit_count_capture(1); break;
    case SHARE: note_sharing(0); break;
    case EXPORT: note_sharing(((const ergi_cu_export_call *)parameters)->pointer); break;
    case BIND: note_sharing(((const ergi_cu_bind_call *)parameters)->pointer); break;
    case RETAIN: /* the handle that NCCL then shares names no address */
        if (ergi_nccl_is_calling())
            note_sharing(((const ergi_cu_export_call *)parameters)->pointer);
        break;
    case ALLOCATE_OTHER:
        ergi_permit_stop("the program uses managed memory or surfaces, which cannot be restored");
        break;
    default: break;
    }
}

/* Memory is forgotten before it is freed: afterwards, another thread may have got the address. */
static void before_call(uint8_t role, const ergi_cupti_call *call) {
    const ergi_cu_map_call *mapping = call->parameters;
    if (role >= WORK && role <= MEMSET_WORDS)
        note_context(call->context);
    if (is_launch(role))
        before_launch(role, call);
    else if (role == LAUNCH_GRAPH)
        before_graph_launch(call);
    else if (role == DESTROY_GRAPH)
        ergi_graph_remove(*(const ergi_cu_executable *)call->parameters);
    else if (role == FREE)
        ergi_allocations_remove((ergi_extent){*(const ergi_cu_pointer *)call->parameters, 1});
    else if (role == UNMAP)
        ergi_allocations_remove((ergi_extent){mapping->pointer, mapping->bytes});
}

static void after_call(uint8_t role, const ergi_cupti_call *call) {
    ergi_cu_result result = call->result ? *call->result : ERGI_CUDA_SUCCESS;
    if (is_attempting)
        ergi_attempt_end(result == ERGI_CUDA_SUCCESS, &prelude);
    is_attempting = false;
    if (is_launch(role) && !result && !ergi_permit_reason_to_stop()) {
        ergi_launch launch = launch_of(role, call);
        ergi_prelude_add_launch(&prelude, &launch);
    } else if (is_launch(role) || role == WORK || role == LAUNCH_GRAPH) {
        ergi_prelude_clear(&prelude);
    }
    if (role == END_CAPTURE && (!result || result == ERGI_CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
                                result == ERGI_CUDA_ERROR_STREAM_CAPTURE_UNJOINED))
        ergi_permit_count_capture(-1);
    if (role == INSTANTIATE || role >= UPDATE_GRAPH)
        after_graph_call(role, call->parameters, result != ERGI_CUDA_SUCCESS);
    else if (result == ERGI_CUDA_SUCCESS)
        after_success(role, call->parameters);
}

/* Replay's own calls are made inside the program's, and so are never the outermost. */
void ergi_replay_on_call(uint8_t role, const ergi_cupti_call *call) {
    if (call->site == ERGI_CUPTI_API_ENTER) {
        if (ergi_gate_enter() && call->parameters)
            before_call(role, call);
        return;
    }
    if (ergi_gate_is_outermost() && call->parameters)
        after_call(role, call);
    ergi_gate_leave();
}

void ergi_replay_on_blindness(void) {
    if (is_on)
        ergi_permit_stop("CUPTI does not report all of the program's calls");
}

void ergi_replay_on_context(void) {
    if (ergi_replay_stream) /* which may have gone with the last context */
        ergi_permit_stop("the program made a new CUDA context");
}

void ergi_replay_on_module(const ergi_cupti_module *module) {
    if (module && !ergi_modules_add(module->cubin, module->bytes))
        ergi_permit_stop(no_memory);
}

bool ergi_replay_claims(const erg_channel_work *work, const char *kernel) {
    bool is_ours = ergi_is_replay_stream(work->stream);
    if (is_ours && kernel && !ergi_is_setup_kernel(kernel))
        ergi_loop_note_kernel(work->start, work->end);
    return is_ours;
}
