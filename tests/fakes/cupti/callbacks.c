#include "base/array.h"
#include "fakes/cupti/fake.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A call's id is its place here. */
static const char *const calls[] = {
    "",
    "cuLaunchKernel",
    "cuLaunchKernelEx",
    "cuGraphLaunch",
    "cuMemcpyHtoDAsync_v2",
    "cuMemcpyDtoHAsync_v2",
    "cuMemcpyDtoDAsync_v2",
    "cuMemsetD8Async",
    "cuMemsetD32Async",
    "cuMemAlloc_v2",
    "cuMemFree_v2",
    "cuStreamBeginCapture_v2",
    "cuStreamEndCapture",
    "cuIpcGetMemHandle",
    "cuMemAllocManaged",
    "cuLaunchCooperativeKernel",
    "cuGraphInstantiate_v2",
    "cuGraphExecDestroy",
    "cuGraphExecUpdate_v2",
    "cuGraphExecKernelNodeSetParams_v2",
    "cuGraphExecChildGraphNodeSetParams",
};

enum { MOST_IDS = 64 };

static ergi_cupti_callback callback;
static atomic_bool enabled[ERGI_CUPTI_CB_DOMAIN_RESOURCE + 1][MOST_IDS];
static _Thread_local uint32_t correlation;

static void on_call(fake_call *call) {
    static _Atomic uint32_t last_correlation;
    if (!call->has_returned)
        call->correlation = ++last_correlation;
    ergi_cupti_call data = {.site = call->has_returned,
                            .function = call->name,
                            .parameters = call->parameters,
                            .result = &call->result,
                            .symbol = call->symbol,
                            .context = call->context,
                            .correlation = call->correlation};
    for (uint32_t id = 1; id < ERGI_COUNT_OF(calls); id++)
        if (enabled[ERGI_CUPTI_CB_DOMAIN_DRIVER_API][id] && strcmp(calls[id], call->name) == 0)
            callback(NULL, ERGI_CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    correlation = call->correlation;
    if (call->has_returned)
        fake_cupti_deliver_full_buffers();
}

static void on_work(const fake_work *work) {
    fake_cupti_add_work(work, correlation);
    fake_cupti_count_work(work);
}

static void announce_node(uint32_t id, uint64_t node, uint64_t original) {
    ergi_cupti_graph change = {.node = (ergi_cu_node)&node,
                               .original_node = (ergi_cu_node)&original};
    if (enabled[ERGI_CUPTI_CB_DOMAIN_RESOURCE][id])
        callback(NULL, ERGI_CUPTI_CB_DOMAIN_RESOURCE, id, &(ergi_cupti_resource){.graph = &change});
}

static void on_node(uint64_t node, uint64_t original) {
    announce_node(ERGI_CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, node, 0);
    if (original)
        announce_node(ERGI_CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, node, original);
}

ergi_cupti_result cuptiGetGraphNodeId(ergi_cu_node node, uint64_t *id) {
    *id = *(const uint64_t *)node;
    return 0;
}

ergi_cupti_result cuptiSubscribe(ergi_cupti_subscriber *subscriber, ergi_cupti_callback function,
                                 void *user) {
    static const fake_observer observer = {on_call, on_work, on_node};
    ergi_cupti_result error = (ergi_cupti_result)fake_board_number(0, "cupti_error", 0);
    if (error || callback)
        return error ? error : ERGI_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    callback = function;
    *subscriber = (ergi_cupti_subscriber)&callback;
    fake_cuda_observe(&observer);
    return 0;
}

ergi_cupti_result cuptiUnsubscribe(ergi_cupti_subscriber subscriber) {
    fake_cuda_observe(NULL);
    callback = NULL;
    return 0;
}

static void announce_module(const char *path) {
    static char cubin[1 << 16];
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file)
        return;
    ergi_cupti_module module = {.bytes = fread(cubin, 1, sizeof cubin, file), .cubin = cubin};
    fclose(file);
    callback(NULL, ERGI_CUPTI_CB_DOMAIN_RESOURCE, ERGI_CUPTI_CBID_RESOURCE_MODULE_LOADED,
             &(ergi_cupti_resource){.module = &module});
}

ergi_cupti_result cuptiEnableCallback(uint32_t enable, ergi_cupti_subscriber subscriber,
                                      unsigned domain, uint32_t id) {
    if (!subscriber || domain >= ERGI_COUNT_OF(enabled) || id >= MOST_IDS)
        return ERGI_CUPTI_ERROR_INVALID_PARAMETER;
    enabled[domain][id] = enable;
    /* The fake driver loads only PTX, so a test names a cubin that stands for its modules. */
    if (domain == ERGI_CUPTI_CB_DOMAIN_RESOURCE && id == ERGI_CUPTI_CBID_RESOURCE_MODULE_LOADED)
        announce_module(getenv("FAKE_CUPTI_MODULE"));
    return 0;
}

ergi_cupti_result cuptiGetCallbackName(unsigned domain, uint32_t id, const char **name) {
    if (domain != ERGI_CUPTI_CB_DOMAIN_DRIVER_API || id >= ERGI_COUNT_OF(calls))
        return ERGI_CUPTI_ERROR_INVALID_PARAMETER;
    *name = calls[id];
    return 0;
}

ergi_cupti_result cuptiGetVersion(uint32_t *version) {
    *version = (uint32_t)fake_board_number(0, "cupti_version", 130001);
    return 0;
}

ergi_cupti_result cuptiGetResultString(ergi_cupti_result result, const char **text) {
    *text = "the fake CUPTI refused";
    return 0;
}

ergi_cupti_result cuptiGetStreamIdEx(ergi_cu_context context, ergi_cu_stream stream,
                                     uint8_t is_per_thread, uint32_t *id) {
    *id = fake_cuda_stream_id(stream);
    return 0;
}
