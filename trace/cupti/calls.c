#include "cupti/calls.h"

#include "base/fork.h"
#include "cupti/buffers.h"
#include "cupti/devices.h"
#include "cupti/replay/launch.h"
#include "cupti/replay/watch.h"
#include "cupti/subscription.h"
#include "log.h"
#include "ranges.h"
#include "sites/memo.h"
#include "sites/sites.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdatomic.h>

enum { MOST_CALLS = 2048 };

/* What a call does, as bits. */
enum {
    MAKES_WORK = 1,
    LAUNCHES = 2,
    ENDS_CAPTURE = 4,
    HAS_GRID = 8,
    HAS_CONFIGURATION = 16,
    BEGINS_CAPTURE = 32
};

#define NO_LAUNCH UINT64_MAX

static ergi_cupti_subscriber subscription;
static unsigned generation;
static bool notes_sites;
static uint8_t effects[MOST_CALLS];
static uint8_t replay_roles[MOST_CALLS];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned wanted_effects, watched_effects;
static atomic_bool is_paused;
static _Atomic uint64_t exchanges_before_launch = NO_LAUNCH;

/* A call that goes unseen could be one that makes replay unsafe. An invalid id names no call. */
static void note_refusal(ergi_cupti_result result) {
    if (result != ERGI_CUPTI_SUCCESS && result != ERGI_CUPTI_ERROR_INVALID_PARAMETER)
        ergi_replay_on_blindness();
}

static void enable(unsigned domain, uint32_t id, bool is_enabled) {
    ergi_cupti_result result = ergi_cupti.cuptiEnableCallback(is_enabled, subscription, domain, id);
    if (result != ERGI_CUPTI_SUCCESS)
        ergi_log("cannot watch call %u of domain %u: %s", id, domain, ergi_cupti_text(result));
    note_refusal(result);
}

static void watch(unsigned changed, bool watches) {
    pthread_mutex_lock(&mutex);
    wanted_effects = watches ? wanted_effects | changed : wanted_effects & ~changed;
    unsigned wanted = is_paused ? 0 : wanted_effects;
    for (uint32_t id = 0; id < MOST_CALLS && wanted != watched_effects; id++)
        if (!replay_roles[id] && !(effects[id] & wanted) != !(effects[id] & watched_effects))
            enable(ERGI_CUPTI_CB_DOMAIN_DRIVER_API, id, effects[id] & wanted);
    watched_effects = wanted;
    pthread_mutex_unlock(&mutex);
}

static void watch_work(void) {
    if (ergi_is_inherited(generation))
        return;
    ergi_log("watching launches, for their NVTX ranges or sites");
    watch(MAKES_WORK, true);
}

void ergi_calls_watch_launches(bool watches) {
    watch(LAUNCHES | ENDS_CAPTURE, watches);
}

void ergi_calls_pause(bool pauses) {
    is_paused = pauses;
    watch(0, false);
    exchanges_before_launch = NO_LAUNCH;
}

static uint8_t effects_of(const char *name) {
    if (fnmatch("cuLaunch?(Cooperative)Kernel?(_ptsz)", name, FNM_EXTMATCH) == 0)
        return MAKES_WORK | LAUNCHES | HAS_GRID;
    if (fnmatch("cuLaunchKernelEx?(_ptsz)", name, FNM_EXTMATCH) == 0)
        return MAKES_WORK | LAUNCHES | HAS_CONFIGURATION;
    if (fnmatch("cu@(Launch?(Cooperative)Kernel|GraphLaunch)*", name, FNM_EXTMATCH) == 0)
        return MAKES_WORK | LAUNCHES;
    if (fnmatch("cu@(Launch|Memcpy|Memset)*", name, FNM_EXTMATCH) == 0)
        return MAKES_WORK;
    if (fnmatch("cuStreamBeginCapture*", name, 0) == 0)
        return BEGINS_CAPTURE;
    return fnmatch("cuStreamEndCapture*", name, 0) == 0 ? ENDS_CAPTURE : 0;
}

/* Calls are known by name, so that those of later CUDA versions are covered too. */
void ergi_calls_start(ergi_cupti_subscriber subscriber) {
    subscription = subscriber;
    generation = ergi_generation();
    notes_sites = ergi_sites_start();
    bool replays = ergi_replay_start_watching();
    for (uint32_t id = 1; id < MOST_CALLS; id++) {
        const char *name = NULL;
        ergi_cupti_result result =
            ergi_cupti.cuptiGetCallbackName(ERGI_CUPTI_CB_DOMAIN_DRIVER_API, id, &name);
        note_refusal(result);
        if (result || !name)
            continue;
        effects[id] = effects_of(name);
        replay_roles[id] = ergi_replay_role_of(name);
        if (replay_roles[id] || (notes_sites && effects[id] & BEGINS_CAPTURE))
            enable(ERGI_CUPTI_CB_DOMAIN_DRIVER_API, id, true);
    }
    ergi_calls_watch_launches(true);
    enable(ERGI_CUPTI_CB_DOMAIN_RESOURCE, ERGI_CUPTI_CBID_RESOURCE_CONTEXT_CREATED, true);
    if (replays) /* which watches all work already */
        enable(ERGI_CUPTI_CB_DOMAIN_RESOURCE, ERGI_CUPTI_CBID_RESOURCE_MODULE_LOADED, true);
    else if (notes_sites)
        watch_work();
    else
        ergi_ranges_watch(watch_work);
    if (notes_sites) {
        enable(ERGI_CUPTI_CB_DOMAIN_RESOURCE, ERGI_CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, true);
        enable(ERGI_CUPTI_CB_DOMAIN_RESOURCE, ERGI_CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, true);
    }
}

/* A graph is instantiated by copying its nodes, and records name the copies. */
static void note_node(const ergi_cupti_graph *change, bool is_copy) {
    uint64_t node, original;
    if (!change || ergi_cupti.cuptiGetGraphNodeId(change->node, &node) != ERGI_CUPTI_SUCCESS)
        return;
    if (!is_copy)
        ergi_sites_note_node(node);
    else if (ergi_cupti.cuptiGetGraphNodeId(change->original_node, &original) == ERGI_CUPTI_SUCCESS)
        ergi_sites_copy_node(original, node);
}

/* A launch leaves a record, unless it fails or is captured. */
static void note_launch(uint8_t effect, const ergi_cupti_call *call) {
    static _Thread_local uint64_t exchanges_at_entry = NO_LAUNCH;
    if (call->site == ERGI_CUPTI_API_ENTER)
        exchanges_at_entry = effect & LAUNCHES ? ergi_buffers_exchanges() : NO_LAUNCH;
    else if (effect & ENDS_CAPTURE || !call->result || *call->result == ERGI_CUDA_SUCCESS)
        exchanges_before_launch = exchanges_at_entry;
}

bool ergi_calls_has_unanswered_launch(void) {
    return !is_paused && exchanges_before_launch == ergi_buffers_exchanges();
}

static uint64_t shape_of(uint32_t id, const ergi_cupti_call *call) {
    if (!(effects[id] & (HAS_GRID | HAS_CONFIGURATION)))
        return id;
    /* A cooperative launch's parameters are the start of a plain one's. */
    ergi_launch launch = ergi_launch_of_call(call, effects[id] & HAS_GRID ? ERGI_LAUNCH_COOPERATIVE
                                                                          : ERGI_LAUNCH_EXTENDED);
    const unsigned *grid = launch.configuration.geometry.grid;
    return ergi_mix(ergi_mix(ergi_mix(0, (uintptr_t)launch.function), grid[0]),
                    (uint64_t)grid[1] << 32 | grid[2]);
}

void ergi_calls_receive(void *user, unsigned domain, uint32_t id, const void *data) {
    (void)user;
    if (!data || id >= MOST_CALLS || ergi_is_inherited(generation))
        return;
    if (domain == ERGI_CUPTI_CB_DOMAIN_DRIVER_API) {
        const ergi_cupti_call *call = data;
        if (effects[id] & (LAUNCHES | ENDS_CAPTURE))
            note_launch(effects[id], call);
        if (effects[id] & MAKES_WORK && call->site == ERGI_CUPTI_API_ENTER) {
            ergi_ranges_note_call(call->correlation);
            if (notes_sites)
                ergi_sites_note_call(call->correlation,
                                     effects[id] & LAUNCHES ? call->symbol : NULL,
                                     shape_of(id, call));
        }
        if (notes_sites && effects[id] & BEGINS_CAPTURE && call->site == ERGI_CUPTI_API_ENTER)
            ergi_sites_note_capture();
        if (replay_roles[id])
            ergi_replay_on_call(replay_roles[id], call);
    } else if (domain == ERGI_CUPTI_CB_DOMAIN_RESOURCE) {
        if (id == ERGI_CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
            ergi_devices_identify();
            ergi_replay_on_context();
        } else if (id == ERGI_CUPTI_CBID_RESOURCE_MODULE_LOADED) {
            ergi_replay_on_module(((const ergi_cupti_resource *)data)->module);
        } else if (id == ERGI_CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED ||
                   id == ERGI_CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
            note_node(((const ergi_cupti_resource *)data)->graph,
                      id == ERGI_CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
        }
    }
}
