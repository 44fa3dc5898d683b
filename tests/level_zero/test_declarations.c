/* Our declarations against Intel's headers. */
#include "support/test.h"
#include "vendor/level_zero.h"

#include <level_zero/loader/ze_loader.h>
#include <level_zero/zes_api.h>

#define SAME_CONSTANT(name, value) assert_int_equal(ERGI_##name, name);
#define SAME_ERROR(name, ...) assert_int_equal(ERGI_ZE_RESULT_ERROR_##name, ZE_RESULT_ERROR_##name);

static void constants_match(void **state) {
    ERGI_ZE_CONSTANTS(SAME_CONSTANT)
    ERGI_ZE_ERRORS(SAME_ERROR)
}

typedef struct {
    const char *name;
    bool matches;
} member;

static void check_struct(const char *name, bool same_size, const member *members) {
    assert_that(same_size, "%s has another size or alignment", name);
    for (; members->name; members++)
        assert_that(members->matches, "%s.%s has another offset or size", name, members->name);
}

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): members of any type. */
#define M(name)                                                                                    \
    {                                                                                              \
#name, offsetof(ours, name) == offsetof(theirs, name) &&                                   \
                   sizeof(((ours *)0)->name) == sizeof(((theirs *)0)->name)                        \
    }
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

#define STRUCT(name, ...)                                                                          \
    do {                                                                                           \
        typedef ergi_##name ours;                                                                  \
        typedef name##_t theirs;                                                                   \
        check_struct(#name, sizeof(ours) == sizeof(theirs) && _Alignof(ours) == _Alignof(theirs),  \
                     (member[]){__VA_ARGS__, {0}});                                                \
    } while (0)

typedef ze_pci_address_ext_t ze_pci_address_t;

static void compute_structs_match(void **state) {
    STRUCT(ze_driver_properties, M(stype), M(pNext), M(uuid), M(driverVersion));
    STRUCT(ze_device_properties, M(stype), M(pNext), M(type), M(vendorId), M(deviceId), M(flags),
           M(subdeviceId), M(coreClockRate), M(maxMemAllocSize), M(maxHardwareContexts),
           M(maxCommandQueuePriority), M(numThreadsPerEU), M(physicalEUSimdWidth),
           M(numEUsPerSubslice), M(numSubslicesPerSlice), M(numSlices), M(timerResolution),
           M(timestampValidBits), M(kernelTimestampValidBits), M(uuid), M(name));
    STRUCT(ze_device_compute_properties, M(stype), M(pNext), M(maxTotalGroupSize), M(maxGroupSizeX),
           M(maxGroupSizeY), M(maxGroupSizeZ), M(maxGroupCountX), M(maxGroupCountY),
           M(maxGroupCountZ), M(maxSharedLocalMemory), M(numSubGroupSizes), M(subGroupSizes));
    STRUCT(ze_device_module_properties, M(stype), M(pNext), M(spirvVersionSupported), M(flags),
           M(fp16flags), M(fp32flags), M(fp64flags), M(maxArgumentsSize), M(printfBufferSize),
           M(nativeKernelSupported));
    STRUCT(ze_device_memory_properties, M(stype), M(pNext), M(flags), M(maxClockRate),
           M(maxBusWidth), M(totalSize), M(name));
    STRUCT(ze_command_queue_group_properties, M(stype), M(pNext), M(flags),
           M(maxMemoryFillPatternSize), M(numQueues));
    STRUCT(ze_pci_address, M(domain), M(bus), M(device), M(function));
    STRUCT(ze_pci_ext_properties, M(stype), M(pNext), M(address), M(maxSpeed));
    STRUCT(ze_context_desc, M(stype), M(pNext), M(flags));
    STRUCT(ze_host_mem_alloc_desc, M(stype), M(pNext), M(flags));
    STRUCT(ze_device_mem_alloc_desc, M(stype), M(pNext), M(flags), M(ordinal));
    STRUCT(ze_command_queue_desc, M(stype), M(pNext), M(ordinal), M(index), M(flags), M(mode),
           M(priority));
    STRUCT(ze_event_pool_desc, M(stype), M(pNext), M(flags), M(count));
    STRUCT(ze_event_desc, M(stype), M(pNext), M(index), M(signal), M(wait));
    STRUCT(ze_module_desc, M(stype), M(pNext), M(format), M(inputSize), M(pInputModule),
           M(pBuildFlags), M(pConstants));
    STRUCT(ze_kernel_desc, M(stype), M(pNext), M(flags), M(pKernelName));
    STRUCT(ze_kernel_properties, M(stype), M(pNext), M(numKernelArgs), M(requiredGroupSizeX),
           M(requiredGroupSizeY), M(requiredGroupSizeZ), M(requiredNumSubGroups),
           M(requiredSubgroupSize), M(maxSubgroupSize), M(maxNumSubgroups), M(localMemSize),
           M(privateMemSize), M(spillMemSize), M(uuid));
    STRUCT(ze_group_count, M(groupCountX), M(groupCountY), M(groupCountZ));
}

static void sysman_structs_match(void **state) {
    STRUCT(zes_device_properties, M(stype), M(pNext), M(core), M(numSubdevices), M(serialNumber),
           M(boardNumber), M(brandName), M(modelName), M(vendorName), M(driverVersion));
    STRUCT(zes_pci_properties, M(stype), M(pNext), M(address), M(maxSpeed),
           M(haveBandwidthCounters), M(havePacketCounters), M(haveReplayCounters));
    STRUCT(zes_power_properties, M(stype), M(pNext), M(onSubdevice), M(subdeviceId), M(canControl),
           M(isEnergyThresholdSupported), M(defaultLimit), M(minLimit), M(maxLimit));
    STRUCT(zes_power_limit_ext_desc, M(stype), M(pNext), M(level), M(source), M(limitUnit),
           M(enabledStateLocked), M(enabled), M(intervalValueLocked), M(interval),
           M(limitValueLocked), M(limit));
    STRUCT(zes_power_ext_properties, M(stype), M(pNext), M(domain), M(defaultLimit));
    STRUCT(zes_power_energy_counter, M(energy), M(timestamp));
    STRUCT(zes_power_sustained_limit, M(enabled), M(power), M(interval));
    STRUCT(zes_temp_properties, M(stype), M(pNext), M(type), M(onSubdevice), M(subdeviceId),
           M(maxTemperature), M(isCriticalTempSupported), M(isThreshold1Supported),
           M(isThreshold2Supported));
    STRUCT(zes_freq_properties, M(stype), M(pNext), M(type), M(onSubdevice), M(subdeviceId),
           M(canControl), M(isThrottleEventSupported), M(min), M(max));
    STRUCT(zes_freq_state, M(stype), M(pNext), M(currentVoltage), M(request), M(tdp), M(efficient),
           M(actual), M(throttleReasons));
    STRUCT(zes_mem_state, M(stype), M(pNext), M(health), M(free), M(size));
}

/* With our types renamed to Intel's, each function must have exactly Intel's type. */
#define ergi_ze_driver ze_driver_handle_t
#define ergi_ze_device ze_device_handle_t
#define ergi_ze_context ze_context_handle_t
#define ergi_ze_list ze_command_list_handle_t
#define ergi_ze_event_pool ze_event_pool_handle_t
#define ergi_ze_event ze_event_handle_t
#define ergi_ze_module ze_module_handle_t
#define ergi_ze_build_log ze_module_build_log_handle_t
#define ergi_ze_kernel ze_kernel_handle_t
#define ergi_zes_power zes_pwr_handle_t
#define ergi_zes_temp zes_temp_handle_t
#define ergi_zes_freq zes_freq_handle_t
#define ergi_zes_mem zes_mem_handle_t
#define ergi_ze_driver_properties ze_driver_properties_t
#define ergi_ze_device_properties ze_device_properties_t
#define ergi_ze_device_compute_properties ze_device_compute_properties_t
#define ergi_ze_device_module_properties ze_device_module_properties_t
#define ergi_ze_device_memory_properties ze_device_memory_properties_t
#define ergi_ze_command_queue_group_properties ze_command_queue_group_properties_t
#define ergi_ze_pci_ext_properties ze_pci_ext_properties_t
#define ergi_ze_context_desc ze_context_desc_t
#define ergi_ze_host_mem_alloc_desc ze_host_mem_alloc_desc_t
#define ergi_ze_device_mem_alloc_desc ze_device_mem_alloc_desc_t
#define ergi_ze_command_queue_desc ze_command_queue_desc_t
#define ergi_ze_event_pool_desc ze_event_pool_desc_t
#define ergi_ze_event_desc ze_event_desc_t
#define ergi_ze_module_desc ze_module_desc_t
#define ergi_ze_kernel_desc ze_kernel_desc_t
#define ergi_ze_kernel_properties ze_kernel_properties_t
#define ergi_ze_group_count ze_group_count_t
#define ergi_zes_device_properties zes_device_properties_t
#define ergi_zes_pci_properties zes_pci_properties_t
#define ergi_zes_power_properties zes_power_properties_t
#define ergi_zes_power_energy_counter zes_power_energy_counter_t
#define ergi_zes_power_sustained_limit zes_power_sustained_limit_t
#define ergi_zes_temp_properties zes_temp_properties_t
#define ergi_zes_freq_properties zes_freq_properties_t
#define ergi_zes_freq_state zes_freq_state_t
#define ergi_zes_mem_state zes_mem_state_t
#define ergi_zes_power_burst_limit zes_power_burst_limit_t
#define ergi_zes_power_peak_limit zes_power_peak_limit_t
#define ergi_ze_result ze_result_t

#define SAME_FUNCTION(need, result, name, parameters)                                              \
    assert_that(__builtin_types_compatible_p(__typeof__(name), result parameters), "%s", #name);

static void functions_match(void **state) {
    ERGI_ZE_LOADER_SYMBOLS(SAME_FUNCTION)
    ERGI_ZE_CORE_SYMBOLS(SAME_FUNCTION)
    ERGI_ZE_SYSMAN_SYMBOLS(SAME_FUNCTION)
#ifdef ZES_MAX_UUID_SIZE /* only in headers that have zesInit() */
    ERGI_ZE_SYSMAN_INIT_SYMBOLS(SAME_FUNCTION)
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_match),
        cmocka_unit_test(compute_structs_match),
        cmocka_unit_test(sysman_structs_match),
        cmocka_unit_test(functions_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
