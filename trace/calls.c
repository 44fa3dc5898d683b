#include "calls.h"

#include "base/fork.h"
#include "devices.h"
#include "log.h"
#include "ranges.h"
#include "replay/replay.h"
#include "subscription.h"

#include <fnmatch.h>

enum { MOST_CALLS = 2048 };

static ergi_cupti_subscriber subscription;
static unsigned generation;
static bool makes_work[MOST_CALLS];
static uint8_t replay_roles[MOST_CALLS];

/* A call that goes unseen could be one that makes replay unsafe. An invalid id names no call. */
static void note_refusal(ergi_cupti_result result) {
    if (result != ERGI_CUPTI_SUCCESS && result != ERGI_CUPTI_ERROR_INVALID_PARAMETER)
        ergi_replay_on_blindness();
}

static void enable(unsigned domain, uint32_t id) {
    ergi_cupti_result result = ergi_cupti.cuptiEnableCallback(1, subscription, domain, id);
    if (result != ERGI_CUPTI_SUCCESS)
        ergi_log("cannot watch call %u of domain %u: %s", id, domain, ergi_cupti_text(result));
    note_refusal(result);
}

static void watch_work(void) {
    if (ergi_is_inherited(generation))
        return;
    ergi_log("watching launches, for their NVTX ranges");
    for (uint32_t id = 0; id < MOST_CALLS; id++)
        if (makes_work[id])
            enable(ERGI_CUPTI_CB_DOMAIN_DRIVER_API, id);
}

/* Calls are known by name, so that those of later CUDA versions are covered too. */
void ergi_calls_start(ergi_cupti_subscriber subscriber) {
    subscription = subscriber;
    generation = ergi_generation();
    bool replays = ergi_replay_start();
    for (uint32_t id = 1; id < MOST_CALLS; id++) {
        const char *name = NULL;
        ergi_cupti_result result =
            ergi_cupti.cuptiGetCallbackName(ERGI_CUPTI_CB_DOMAIN_DRIVER_API, id, &name);
        note_refusal(result);
        if (result || !name)
            continue;
        makes_work[id] = fnmatch("cu@(Launch|GraphLaunch|Memcpy|Memset)*", name, FNM_EXTMATCH) == 0;
        replay_roles[id] = ergi_replay_role_of(name);
        if (replay_roles[id])
            enable(ERGI_CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    enable(ERGI_CUPTI_CB_DOMAIN_RESOURCE, ERGI_CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
    if (replays) /* which watches all work already */
        enable(ERGI_CUPTI_CB_DOMAIN_RESOURCE, ERGI_CUPTI_CBID_RESOURCE_MODULE_LOADED);
    else
        ergi_ranges_watch(watch_work);
}

void ergi_calls_receive(void *user, unsigned domain, uint32_t id, const void *data) {
    (void)user;
    if (!data || id >= MOST_CALLS || ergi_is_inherited(generation))
        return;
    if (domain == ERGI_CUPTI_CB_DOMAIN_DRIVER_API) {
        const ergi_cupti_call *call = data;
        if (makes_work[id] && call->site == ERGI_CUPTI_API_ENTER)
            ergi_ranges_note_call(call->correlation);
        if (replay_roles[id])
            ergi_replay_on_call(replay_roles[id], call);
    } else if (domain == ERGI_CUPTI_CB_DOMAIN_RESOURCE) {
        if (id == ERGI_CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
            ergi_devices_identify();
            ergi_replay_on_context();
        } else if (id == ERGI_CUPTI_CBID_RESOURCE_MODULE_LOADED) {
            ergi_replay_on_module(((const ergi_cupti_resource *)data)->module);
        }
    }
}
