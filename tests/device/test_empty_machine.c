#include "device/machine.h"

#include <gpuerg_private.h>

static void the_default_fails_with_every_back_ends_report(void **state) {
    use_gpus("");
    erg_device *device;
    assert_fails(erg_device_default(&device), ERG_ERROR_NO_DEVICE, "pocl-opencl-icd");
    char message[8192];
    snprintf(message, sizeof message, "%s", erg_last_error());
    erg_backend_report report = ERG_INIT(erg_backend_report);
    for (size_t i = 0; i < erg_backend_count(ERG_DEVICES_ALL); i++) {
        assert_ok(erg_backend_get_report(ERG_DEVICES_ALL, i, &report));
        assert_contains(message, report.name);
        assert_contains(message, report.detail);
        assert_contains(message, report.remedy);
    }
}

static void look_ups_find_nothing(void **state) {
    use_gpus("");
    erg_device *device;
    assert_listed(ERG_DEVICES_ALL, "");
    assert_fails(erg_device_find("0", &device), ERG_ERROR_NOT_FOUND, "there are no devices");
    assert_fails(erg_device_find_by_vendor(ERG_VENDOR_AMD, &device), ERG_ERROR_NOT_FOUND, "AMD");
}

static void each_scope_has_its_own_back_ends(void **state) {
    char why[4096];
    erg_backends_describe(ERG_DEVICES_MEASURABLE_CPUS, why, sizeof why);
    assert_contains(why, "rapl: no device");
    assert_null(strstr(why, "nvml"));
    erg_backends_describe(ERG_DEVICES_MEASURABLE_GPUS, why, sizeof why);
    assert_contains(why, "nvml");
    assert_null(strstr(why, "rapl"));
    assert_null(strstr(why, "opencl:"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_fails_with_every_back_ends_report),
        cmocka_unit_test(look_ups_find_nothing),
        cmocka_unit_test(each_scope_has_its_own_back_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
