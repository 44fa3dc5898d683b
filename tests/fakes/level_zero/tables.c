/* The tables through which Intel's loader calls a driver. */
#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot take them. */
#define TABLE(getter, type, ...)                                                                   \
    ze_result_t getter(ze_api_version_t version, type *pDdiTable) {                                \
        *pDdiTable = (type){__VA_ARGS__};                                                          \
        return ZE_RESULT_SUCCESS;                                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TABLE(zeGetGlobalProcAddrTable, ze_global_dditable_t, .pfnInit = zeInit)
TABLE(zeGetDriverProcAddrTable, ze_driver_dditable_t, .pfnGet = zeDriverGet,
      .pfnGetApiVersion = zeDriverGetApiVersion, .pfnGetProperties = zeDriverGetProperties)
TABLE(zeGetDeviceProcAddrTable, ze_device_dditable_t, .pfnGet = zeDeviceGet,
      .pfnGetProperties = zeDeviceGetProperties,
      .pfnGetComputeProperties = zeDeviceGetComputeProperties,
      .pfnGetModuleProperties = zeDeviceGetModuleProperties,
      .pfnGetCommandQueueGroupProperties = zeDeviceGetCommandQueueGroupProperties,
      .pfnGetMemoryProperties = zeDeviceGetMemoryProperties,
      .pfnGetGlobalTimestamps = zeDeviceGetGlobalTimestamps,
      .pfnPciGetPropertiesExt = zeDevicePciGetPropertiesExt)
TABLE(zeGetContextProcAddrTable, ze_context_dditable_t, .pfnCreate = zeContextCreate,
      .pfnDestroy = zeContextDestroy)
TABLE(zeGetCommandListProcAddrTable, ze_command_list_dditable_t,
      .pfnCreateImmediate = zeCommandListCreateImmediate, .pfnDestroy = zeCommandListDestroy,
      .pfnAppendWriteGlobalTimestamp = zeCommandListAppendWriteGlobalTimestamp,
      .pfnAppendBarrier = zeCommandListAppendBarrier,
      .pfnAppendMemoryCopy = zeCommandListAppendMemoryCopy,
      .pfnAppendMemoryFill = zeCommandListAppendMemoryFill,
      .pfnAppendLaunchKernel = zeCommandListAppendLaunchKernel)
TABLE(zeGetEventPoolProcAddrTable, ze_event_pool_dditable_t, .pfnCreate = zeEventPoolCreate,
      .pfnDestroy = zeEventPoolDestroy)
TABLE(zeGetEventProcAddrTable, ze_event_dditable_t, .pfnCreate = zeEventCreate,
      .pfnDestroy = zeEventDestroy, .pfnHostSynchronize = zeEventHostSynchronize,
      .pfnHostReset = zeEventHostReset)
TABLE(zeGetModuleProcAddrTable, ze_module_dditable_t, .pfnCreate = zeModuleCreate,
      .pfnDestroy = zeModuleDestroy, .pfnGetKernelNames = zeModuleGetKernelNames)
TABLE(zeGetModuleBuildLogProcAddrTable, ze_module_build_log_dditable_t,
      .pfnDestroy = zeModuleBuildLogDestroy, .pfnGetString = zeModuleBuildLogGetString)
TABLE(zeGetKernelProcAddrTable, ze_kernel_dditable_t, .pfnCreate = zeKernelCreate,
      .pfnDestroy = zeKernelDestroy, .pfnSetGroupSize = zeKernelSetGroupSize,
      .pfnSetArgumentValue = zeKernelSetArgumentValue, .pfnGetProperties = zeKernelGetProperties)
TABLE(zeGetMemProcAddrTable, ze_mem_dditable_t, .pfnAllocDevice = zeMemAllocDevice,
      .pfnAllocHost = zeMemAllocHost, .pfnFree = zeMemFree,
      .pfnGetAddressRange = zeMemGetAddressRange)
TABLE(zesGetDeviceProcAddrTable, zes_device_dditable_t, .pfnGetProperties = zesDeviceGetProperties,
      .pfnPciGetProperties = zesDevicePciGetProperties,
      .pfnEnumFrequencyDomains = zesDeviceEnumFrequencyDomains,
      .pfnEnumMemoryModules = zesDeviceEnumMemoryModules,
      .pfnEnumPowerDomains = zesDeviceEnumPowerDomains,
      .pfnEnumTemperatureSensors = zesDeviceEnumTemperatureSensors)
TABLE(zesGetPowerProcAddrTable, zes_power_dditable_t, .pfnGetProperties = zesPowerGetProperties,
      .pfnGetEnergyCounter = zesPowerGetEnergyCounter, .pfnGetLimits = zesPowerGetLimits)
TABLE(zesGetFrequencyProcAddrTable, zes_frequency_dditable_t,
      .pfnGetProperties = zesFrequencyGetProperties, .pfnGetState = zesFrequencyGetState)
TABLE(zesGetMemoryProcAddrTable, zes_memory_dditable_t, .pfnGetState = zesMemoryGetState)
TABLE(zesGetTemperatureProcAddrTable, zes_temperature_dditable_t,
      .pfnGetProperties = zesTemperatureGetProperties, .pfnGetState = zesTemperatureGetState)
