/* Compares our declarations with NVIDIA's headers and library. It is built for each version. */
#include "base/array.h"
#include "vendor/compare.h"
#include "vendor/cuda_replay.h"
#include "vendor/cupti.h"
#include "vendor/nvtx.h"

#ifdef TEST_CUDA_MAJOR
#include <cupti.h>
#include <nvtx3/nvToolsExt.h>

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel;
#else
typedef CUpti_ActivityKernel9 kernel;
#endif
#if CUPTI_API_VERSION >= 26
typedef CUpti_ActivityMemcpy6 copy;
#else
typedef CUpti_ActivityMemcpy5 copy;
#endif

static void constants_and_functions_match(void **state) {
    assert_int_equal(CUDA_VERSION / 1000, TEST_CUDA_MAJOR);
    ERGI_CUPTI_CONSTANTS(SAME_CONSTANT)
    ERGI_NVTX_CONSTANTS(SAME_CONSTANT)
    ERGI_CUDA_REPLAY_CONSTANTS(SAME_CONSTANT)
    ERGI_CUDA_REPLAY_SYMBOLS(SAME_FUNCTION)
/* NOLINTNEXTLINE(readability-identifier-naming): the vendor's type has no tag to share. */
#define ergi_cupti_activity CUpti_Activity
    ERGI_CUPTI_SYMBOLS(SAME_FUNCTION)
}

static void assert_call_is_named(const ergi_cupti_api *cupti, uint32_t id, const char *expected) {
    const char *name = NULL;
    assert_int_equal(cupti->cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name),
                     CUPTI_SUCCESS);
    assert_string_equal(name, expected);
}

/* What the real library answers without a GPU. The injector knows calls by these names. */
static void the_library_loads_and_names_calls(void **state) {
#define SYMBOL(...) ERGI_SYMBOL_ENTRY(ergi_cupti_api, __VA_ARGS__)
    static const ergi_symbol symbols[] = {ERGI_CUPTI_SYMBOLS(SYMBOL)};
    const char *const names[] = {getenv("TEST_CUPTI"), NULL};
    ergi_cupti_api cupti;
    assert_ok(ergi_library_load(names, symbols, ERGI_COUNT_OF(symbols), &cupti));
    uint32_t version = 0;
    assert_int_equal(cupti.cuptiGetVersion(&version), CUPTI_SUCCESS);
    assert_int_equal(version, CUPTI_API_VERSION);
    assert_in_range(version, ERGI_CUPTI_OLDEST_VERSION, ERGI_CUPTI_UNKNOWN_VERSION - 1);
#define ASSERT_NAMED(call) assert_call_is_named(&cupti, CUPTI_DRIVER_TRACE_CBID_##call, #call)
    ASSERT_NAMED(cuLaunchKernel);
    ASSERT_NAMED(cuLaunchKernelEx_ptsz);
    ASSERT_NAMED(cuMemAlloc_v2);
    ASSERT_NAMED(cuMemsetD8_v2_ptds);
}

#define SAME_WORK(ours, theirs)                                                                    \
    SAME_MEMBER(ours, start, theirs, start);                                                       \
    SAME_MEMBER(ours, end, theirs, end);                                                           \
    SAME_MEMBER(ours, place.device, theirs, deviceId);                                             \
    SAME_MEMBER(ours, place.stream, theirs, streamId)

#define SAME_TRANSFER(theirs, correlation, graph_node)                                             \
    SAME_WORK(ergi_cupti_transfer, theirs);                                                        \
    SAME_MEMBER(ergi_cupti_transfer, bytes, theirs, bytes);                                        \
    SAME_MEMBER(ergi_cupti_transfer, correlation, theirs, correlationId);                          \
    SAME_MEMBER(ergi_cupti_transfer, graph_node, theirs, graphNodeId)

static void records_match(void **state) {
    SAME_WORK(ergi_cupti_kernel, kernel);
    SAME_MEMBER(ergi_cupti_kernel, registers, kernel, registersPerThread);
    SAME_MEMBER(ergi_cupti_kernel, grid, kernel, gridX);
    SAME_MEMBER(ergi_cupti_kernel, block, kernel, blockX);
    SAME_MEMBER(ergi_cupti_kernel, static_shared_bytes, kernel, staticSharedMemory);
    SAME_MEMBER(ergi_cupti_kernel, dynamic_shared_bytes, kernel, dynamicSharedMemory);
    SAME_MEMBER(ergi_cupti_kernel, correlation, kernel, correlationId);
    SAME_MEMBER(ergi_cupti_kernel, grid_id, kernel, gridId);
    SAME_MEMBER(ergi_cupti_kernel, name, kernel, name);
    SAME_MEMBER(ergi_cupti_kernel, graph_node, kernel, graphNodeId);
    SAME_TRANSFER(copy, local.correlation, local.graph_node);
    SAME_TRANSFER(CUpti_ActivityMemset4, local.correlation, local.graph_node);
    SAME_TRANSFER(CUpti_ActivityMemcpyPtoP4, peer.correlation, peer.graph_node);
    SAME_MEMBER(ergi_cupti_transfer, copy_kind, copy, copyKind);
    SAME_MEMBER(ergi_cupti_transfer, copy_kind, CUpti_ActivityMemcpyPtoP4, copyKind);
}

static void callback_data_match(void **state) {
    SAME_MEMBER(ergi_cupti_call, parameters, CUpti_CallbackData, functionParams);
    SAME_MEMBER(ergi_cupti_call, result, CUpti_CallbackData, functionReturnValue);
    SAME_MEMBER(ergi_cupti_call, symbol, CUpti_CallbackData, symbolName);
    SAME_MEMBER(ergi_cupti_call, context, CUpti_CallbackData, context);
    SAME_MEMBER(ergi_cupti_call, correlation, CUpti_CallbackData, correlationId);
    SAME_MEMBER(ergi_cupti_resource, module, CUpti_ResourceData, resourceDescriptor);
    SAME_MEMBER(ergi_cupti_graph, node, CUpti_GraphData, node);
    SAME_MEMBER(ergi_cupti_graph, original_node, CUpti_GraphData, originalNode);
    SAME_MEMBER(ergi_cupti_module, bytes, CUpti_ModuleResourceData, cubinSize);
    SAME_MEMBER(ergi_cupti_module, cubin, CUpti_ModuleResourceData, pCubin);
    SAME_MEMBER(ergi_nvtx_attributes, message_type, nvtxEventAttributes_t, messageType);
    SAME_MEMBER(ergi_nvtx_attributes, message, nvtxEventAttributes_t, message);
    SAME_MEMBER(ergi_nvtx_callbacks, get_functions, NvtxExportTableCallbacks,
                GetModuleFunctionTable);
}

#define SAME_LAUNCH(theirs)                                                                        \
    SAME_MEMBER(ergi_cu_launch_call, geometry, theirs, gridDimX);                                  \
    SAME_MEMBER(ergi_cu_launch_call, geometry.shared_bytes, theirs, sharedMemBytes);               \
    SAME_MEMBER(ergi_cu_launch_call, stream, theirs, hStream);                                     \
    SAME_MEMBER(ergi_cu_launch_call, parameters, theirs, kernelParams)

static void parameters_match(void **state) {
    SAME_LAUNCH(cuLaunchKernel_params);
    SAME_LAUNCH(cuLaunchCooperativeKernel_params);
    SAME_MEMBER(ergi_cu_launch_call, extra, cuLaunchKernel_params, extra);
    SAME_MEMBER(ergi_cu_launch_ex_call, function, cuLaunchKernelEx_params, f);
    SAME_MEMBER(ergi_cu_launch_ex_call, extra, cuLaunchKernelEx_params, extra);
    SAME_MEMBER(ergi_cu_launch_configuration, stream, CUlaunchConfig, hStream);
    assert_int_equal(sizeof(ergi_cu_launch_configuration), sizeof(CUlaunchConfig));
    SAME_MEMBER(ergi_cu_memset_call, value, cuMemsetD8Async_params, uc);
    SAME_MEMBER(ergi_cu_memset_call, count, cuMemsetD8Async_params, N);
    SAME_MEMBER(ergi_cu_memset_call, count, cuMemsetD32_v2_params, N);
    SAME_MEMBER(ergi_cu_allocate_call, bytes, cuMemAlloc_v2_params, bytesize);
    SAME_MEMBER(ergi_cu_allocate_call, bytes, cuMemAllocFromPoolAsync_params, bytesize);
    SAME_MEMBER(ergi_cu_allocate_pitch_call, height, cuMemAllocPitch_v2_params, Height);
    SAME_MEMBER(ergi_cu_map_call, bytes, cuMemMap_params, size);
    SAME_MEMBER(ergi_cu_map_call, bytes, cuMemUnmap_params, size);
}

#define SAME_NODE_UPDATE(theirs, member)                                                           \
    SAME_MEMBER(ergi_cu_update_node_call, node, theirs, hNode);                                    \
    SAME_MEMBER(ergi_cu_update_node_call, parameters, theirs, member)

static void graphs_match(void **state) {
    assert_int_equal(sizeof(ergi_cu_kernel_node_v2), sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
    SAME_MEMBER(ergi_cu_kernel_node_v2, kernel, CUDA_KERNEL_NODE_PARAMS_v2, kern);
    SAME_MEMBER(ergi_cu_kernel_node_v2, kernel, CUDA_KERNEL_NODE_PARAMS_v3, kern);
    assert_int_equal(sizeof(ergi_cu_memset_node), sizeof(CUDA_MEMSET_NODE_PARAMS));
    SAME_MEMBER(ergi_cu_memset_node, item_bytes, CUDA_MEMSET_NODE_PARAMS, elementSize);
    SAME_MEMBER(ergi_cu_memset_node, width, CUDA_MEMSET_NODE_PARAMS_v2, width);
    assert_int_equal(sizeof(ergi_cu_copy), sizeof(CUDA_MEMCPY3D));
    SAME_MEMBER(ergi_cu_copy, to.x, CUDA_MEMCPY3D, dstXInBytes);
    SAME_MEMBER(ergi_cu_copy, to.type, CUDA_MEMCPY3D, dstMemoryType);
    SAME_MEMBER(ergi_cu_copy, to.device, CUDA_MEMCPY3D, dstDevice);
    SAME_MEMBER(ergi_cu_copy, width, CUDA_MEMCPY3D, WidthInBytes);
    assert_int_equal(sizeof(ergi_cu_launch_attribute), sizeof(CUlaunchAttribute));
    SAME_MEMBER(ergi_cu_launch_attribute, value, CUlaunchAttribute, value);
    assert_int_equal(sizeof(CUgraphEdgeData), sizeof(uint64_t));
    SAME_MEMBER(ergi_cu_any_node, kernel, CUgraphNodeParams, kernel);
    SAME_MEMBER(ergi_cu_any_node, kernel, CUgraphNodeParams, graph.graph);
    SAME_MEMBER(ergi_cu_any_node, transfer.copy, CUgraphNodeParams, memcpy.copyParams);
    SAME_MEMBER(ergi_cu_instantiate_call, graph, cuGraphInstantiateWithFlags_params, hGraph);
    SAME_MEMBER(ergi_cu_instantiate_call, graph, cuGraphInstantiateWithParams_params, hGraph);
    SAME_MEMBER(ergi_cu_update_call, graph, cuGraphExecUpdate_v2_params, hGraph);
    SAME_NODE_UPDATE(cuGraphExecKernelNodeSetParams_v2_params, nodeParams);
    SAME_NODE_UPDATE(cuGraphExecMemcpyNodeSetParams_params, copyParams);
    SAME_NODE_UPDATE(cuGraphExecMemsetNodeSetParams_params, memsetParams);
    SAME_NODE_UPDATE(cuGraphExecChildGraphNodeSetParams_params, childGraph);
    SAME_NODE_UPDATE(cuGraphExecNodeSetParams_params, nodeParams);
    SAME_NODE_UPDATE(cuGraphNodeSetEnabled_params, isEnabled);
    SAME_MEMBER(ergi_cu_export_call, pointer, cuIpcGetMemHandle_params, dptr);
    SAME_MEMBER(ergi_cu_export_call, pointer, cuMemGetHandleForAddressRange_params, dptr);
    SAME_MEMBER(ergi_cu_export_call, pointer, cuMemRetainAllocationHandle_params, addr);
    SAME_MEMBER(ergi_cu_bind_call, pointer, cuMulticastBindAddr_params, memptr);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(constants_and_functions_match),
                                       cmocka_unit_test(records_match),
                                       cmocka_unit_test(callback_data_match),
                                       cmocka_unit_test(parameters_match),
                                       cmocka_unit_test(graphs_match),
                                       cmocka_unit_test(the_library_loads_and_names_calls)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void) {
    return EXIT_SKIPPED;
}
#endif
