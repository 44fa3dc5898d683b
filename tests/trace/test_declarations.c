/* Compares our declarations with NVIDIA's headers and library. It is built for each version. */
#include "base/array.h"
#include "vendor/compare.h"
#include "vendor/cuda_replay.h"
#include "vendor/cupti_sampling.h"
#include "vendor/nvtx.h"

#ifdef TEST_CUDA_MAJOR
#include <cupti.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_target.h>
#include <nvtx3/nvToolsExt.h>

#if CUPTI_API_VERSION >= 130000
#include <nvtx3/nvToolsExtPayload.h>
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
#if CUPTI_API_VERSION >= 130000
    ERGI_NVTX_PAYLOAD_CONSTANTS(SAME_CONSTANT)
    SAME_MEMBER(ergi_nvtx_extension, id, nvtxExtModuleInfo_t, moduleId);
    SAME_MEMBER(ergi_nvtx_extension, segment_count, nvtxExtModuleInfo_t, segmentsCount);
    SAME_MEMBER(ergi_nvtx_extension, segments, nvtxExtModuleInfo_t, segments);
    SAME_MEMBER(ergi_nvtx_segment, count, nvtxExtModuleSegment_t, slotCount);
    SAME_MEMBER(ergi_nvtx_segment, slots, nvtxExtModuleSegment_t, functionSlots);
#endif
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

/* Their last members agree, and with those the sizes that CUPTI is told. */
#define SAME_END(ours, last, theirs)                                                               \
    assert_int_equal(((ergi_pm_head)ERGI_PM_HEAD(ours, last)).size,                                \
                     CUpti_##theirs##_Params_STRUCT_SIZE)
#define SAME_PART(ours, member, theirs, their_member)                                              \
    SAME_MEMBER(ours, member, CUpti_##theirs##_Params, their_member)

static void sampling_parameters_match(void **state) {
    ERGI_PM_CONSTANTS(SAME_CONSTANT)
#undef SYMBOL
#define SYMBOL(...) ERGI_SYMBOL_ENTRY(ergi_pm_api, __VA_ARGS__)
    static const ergi_symbol symbols[] = {ERGI_PM_SYMBOLS(SYMBOL)};
    const char *const names[] = {getenv("TEST_CUPTI"), NULL};
    assert_ok(ergi_library_load(names, symbols, ERGI_COUNT_OF(symbols), &(ergi_pm_api){0}));
    SAME_END(ergi_pm_chip, name, Device_GetChipName);
    SAME_END(ergi_pm_host, host, Profiler_Host_Initialize);
    SAME_PART(ergi_pm_host, chip, Profiler_Host_Initialize, pChipName);
    SAME_END(ergi_pm_metrics, count, Profiler_Host_ConfigAddMetrics);
    SAME_END(ergi_pm_image, bytes, Profiler_Host_GetConfigImageSize);
    SAME_END(ergi_pm_image, image, Profiler_Host_GetConfigImage);
    SAME_PART(ergi_pm_image, image, Profiler_Host_GetConfigImage, pConfigImage);
    SAME_END(ergi_pm_image, image, PmSampling_CounterDataImage_Initialize);
    SAME_PART(ergi_pm_image, image, PmSampling_CounterDataImage_Initialize, pCounterData);
    SAME_END(ergi_pm_values, values, Profiler_Host_EvaluateToGpuValues);
    SAME_PART(ergi_pm_values, index, Profiler_Host_EvaluateToGpuValues, rangeIndex);
    SAME_END(ergi_pm_enable, sampler, PmSampling_Enable);
    SAME_END(ergi_pm_sampler, sampler, PmSampling_Disable);
    SAME_END(ergi_pm_sampler, sampler, PmSampling_Start);
    SAME_END(ergi_pm_sampler, sampler, PmSampling_Stop);
    SAME_END(ergi_pm_configuration, append_mode, PmSampling_SetConfig);
    SAME_PART(ergi_pm_configuration, image, PmSampling_SetConfig, pConfig);
    SAME_PART(ergi_pm_configuration, interval, PmSampling_SetConfig, samplingInterval);
    SAME_END(ergi_pm_data_size, bytes, PmSampling_GetCounterDataSize);
    SAME_PART(ergi_pm_data_size, most_samples, PmSampling_GetCounterDataSize, maxSamples);
    SAME_END(ergi_pm_decode, has_overflowed, PmSampling_DecodeData);
    SAME_PART(ergi_pm_decode, image, PmSampling_DecodeData, pCounterDataImage);
    SAME_END(ergi_pm_contents, completed, PmSampling_GetCounterDataInfo);
    SAME_END(ergi_pm_times, end, PmSampling_CounterData_GetSampleInfo);
    SAME_PART(ergi_pm_times, index, PmSampling_CounterData_GetSampleInfo, sampleIndex);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(constants_and_functions_match),
                                       cmocka_unit_test(records_match),
                                       cmocka_unit_test(callback_data_match),
                                       cmocka_unit_test(parameters_match),
                                       cmocka_unit_test(graphs_match),
                                       cmocka_unit_test(sampling_parameters_match),
                                       cmocka_unit_test(the_library_loads_and_names_calls)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void) {
    return EXIT_SKIPPED;
}
#endif
