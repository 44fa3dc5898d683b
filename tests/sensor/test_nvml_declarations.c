/* Our declarations against NVIDIA's header, where a recent one is installed. */
#include "support/test.h"
#include "vendor/nvml.h"

#if __has_include(<nvml.h>)
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <nvml.h>
#endif

#ifdef nvmlClocksEventReasonGpuIdle

static void constants_match(void **state) {
#define SAME_CONSTANT(name, value) assert_int_equal(ERGI_##name, name);
    ERGI_NVML_CONSTANTS(SAME_CONSTANT)
}

static void functions_exist(void **state) {
#define IS_DECLARED(need, result, name, parameters)                                                \
    assert_int_equal(sizeof((ergi_nvml){0}.name), sizeof(&(name)));
    ERGI_NVML_SYMBOLS(IS_DECLARED)
}

#define SAME_MEMBER(ours, our_member, theirs, their_member)                                        \
    assert_int_equal(sizeof(ours), sizeof(theirs));                                                \
    assert_int_equal(offsetof(ours, our_member), offsetof(theirs, their_member));                  \
    assert_int_equal(sizeof((ours){0}.our_member), sizeof((theirs){0}.their_member))

static void layouts_match(void **state) {
    assert_int_equal(sizeof(ergi_nvml_result), sizeof(nvmlReturn_t));
    SAME_MEMBER(ergi_nvml_pci, domain, nvmlPciInfo_t, domain);
    SAME_MEMBER(ergi_nvml_pci, bus, nvmlPciInfo_t, bus);
    SAME_MEMBER(ergi_nvml_pci, device, nvmlPciInfo_t, device);
    SAME_MEMBER(ergi_nvml_pci, address, nvmlPciInfo_t, busId);
    SAME_MEMBER(ergi_nvml_value, as_unsigned, nvmlValue_t, uiVal);
    SAME_MEMBER(ergi_nvml_value, as_unsigned_long, nvmlValue_t, ulVal);
    SAME_MEMBER(ergi_nvml_sample, wall_microseconds, nvmlSample_t, timeStamp);
    SAME_MEMBER(ergi_nvml_sample, value, nvmlSample_t, sampleValue);
    SAME_MEMBER(ergi_nvml_field, id, nvmlFieldValue_t, fieldId);
    SAME_MEMBER(ergi_nvml_field, scope, nvmlFieldValue_t, scopeId);
    SAME_MEMBER(ergi_nvml_field, type, nvmlFieldValue_t, valueType);
    SAME_MEMBER(ergi_nvml_field, result, nvmlFieldValue_t, nvmlReturn);
    SAME_MEMBER(ergi_nvml_field, value, nvmlFieldValue_t, value);
    SAME_MEMBER(ergi_nvml_c2c_mode, is_enabled, nvmlC2cModeInfo_v1_t, isC2cEnabled);
    SAME_MEMBER(ergi_nvml_memory, total, nvmlMemory_t, total);
    SAME_MEMBER(ergi_nvml_memory, free, nvmlMemory_t, free);
    SAME_MEMBER(ergi_nvml_utilization, gpu_percent, nvmlUtilization_t, gpu);
    SAME_MEMBER(ergi_nvml_process, pid, nvmlProcessInfo_v2_t, pid);
    SAME_MEMBER(ergi_nvml_process, pid, nvmlProcessInfo_t, pid);
    SAME_MEMBER(ergi_nvml_process_sample, pid, nvmlProcessUtilizationSample_t, pid);
    SAME_MEMBER(ergi_nvml_process_sample, wall_microseconds, nvmlProcessUtilizationSample_t,
                timeStamp);
    SAME_MEMBER(ergi_nvml_process_sample, sm_percent, nvmlProcessUtilizationSample_t, smUtil);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_match),
        cmocka_unit_test(functions_exist),
        cmocka_unit_test(layouts_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void) {
    print_message("no recent nvml.h was found: install nvidia-nvml-dev into .venv\n");
    return EXIT_SKIPPED;
}

#endif
