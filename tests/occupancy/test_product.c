/* Names as the drivers give them. */
#include "base/text.h"
#include "model/occupancy/product.h"
#include "support/test.h"

static erg_status recognise(erg_vendor vendor, const char *product, const char *opencl_name,
                            erg_gpu_spec *spec) {
    erg_device_identity identity = {.vendor = vendor};
    ERGI_COPY_STRING(identity.name, product);
    erg_device_info info = {.compute_units = 48, .capability_major = 12, .capability_minor = 1};
    *spec = ERG_INIT(erg_gpu_spec);
    return ergi_spec_of_product(&identity, &info, opencl_name, spec);
}

static void each_vendor_names_its_architecture_in_its_own_way(void **state) {
    erg_gpu_spec spec;
    assert_ok(recognise(ERG_VENDOR_NVIDIA, "NVIDIA GB10", "", &spec));
    assert_string_equal(spec.name, "sm_121");
    assert_int_equal(spec.units, 48);
    assert_ok(recognise(ERG_VENDOR_AMD, "AMD Instinct MI210", "gfx90a:sramecc+:xnack-", &spec));
    assert_string_equal(spec.name, "gfx90a");
    assert_ok(recognise(ERG_VENDOR_INTEL, "Intel(R) Arc(TM) A380 Graphics", "", &spec));
    assert_string_equal(spec.name, "xe-hpg");
    assert_int_equal(spec.units, -1);
}

static void an_unknown_product_is_not_guessed(void **state) {
    erg_gpu_spec spec;
    assert_fails(recognise(ERG_VENDOR_INTEL, "Intel(R) Arc(TM) B580 Graphics", "", &spec),
                 ERG_ERROR_UNSUPPORTED, "B580");
    assert_fails(recognise(ERG_VENDOR_AMD, "Radeon RX 580", "gfx803", &spec), ERG_ERROR_UNSUPPORTED,
                 "RX 580");
    assert_fails(recognise(ERG_VENDOR_OTHER, "pthread", "", &spec), ERG_ERROR_UNSUPPORTED,
                 "pthread");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_vendor_names_its_architecture_in_its_own_way),
        cmocka_unit_test(an_unknown_product_is_not_guessed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
