/* Real kernels on a processor without a sensor, through OpenCL, and so in real time. */
#include "measure/live.h"

typedef struct {
    erg_device *device;
    erg_kernel *kernel;
    erg_range range;
    erg_power_profile profile;
} processor;

static processor processor_open(void) {
    processor cpu = {.profile = ERG_INIT(erg_power_profile)};
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    erg_device *device;
    if (erg_device_default(&device) != ERG_OK)
        skip();
    assert_ok(erg_device_get_identity(device, &identity));
    if (identity.kind != ERG_DEVICE_CPU) {
        erg_device_release(device);
        skip();
    }
    erg_context *context;
    erg_builtin_launch launch = ERG_INIT(erg_builtin_launch);
    assert_ok(erg_context_create(device, ERG_FRAMEWORK_OPENCL, &context));
    assert_ok(erg_builtin_create(context, "fma", 0.05, &cpu.kernel, &launch));
    assert_ok(erg_device_get_power_profile(device, &cpu.profile));
    cpu.device = erg_context_device(context);
    cpu.range = launch.range;
    erg_context_destroy(context);
    erg_device_release(device);
    return cpu;
}

static void assert_modelled(const processor *cpu, erg_energy energy) {
    assert_int_equal(energy.method, ERG_METHOD_MODELLED);
    assert_warns(energy, ERG_WARNING_MODELLED);
    assert_true(energy.seconds > 0 && energy.joules_error > 0.1 * energy.joules);
    assert_near(energy.joules / energy.seconds, cpu->profile.active_watts, 1e-6);
}

static void launches_regions_and_benchmarks_are_modelled(void **state) {
    processor cpu = processor_open();
    erg_energy launch = ERG_INIT(erg_energy);
    erg_span *span = begin_region(cpu.device, "around");
    assert_ok(erg_launch_energy(NULL, cpu.kernel, &cpu.range, &launch));
    assert_ok(erg_region_end(span));
    erg_energy region = resolve(span);
    assert_modelled(&cpu, launch);
    assert_modelled(&cpu, region);
    assert_true(region.seconds >= launch.seconds);
    assert_near(label_energy(cpu.device, "around", 1).joules, region.joules, 1e-6);

    erg_benchmark_options options = {sizeof options, .max_seconds = 0.3};
    assert_ok(erg_benchmark(cpu.kernel, &cpu.range, &options, &launch, NULL));
    assert_modelled(&cpu, launch);
    erg_energy watched = finish_monitor(start_monitor(cpu.device));
    assert_true(isnan(watched.joules));
    assert_warns(watched, ERG_WARNING_NO_SENSOR);
    erg_kernel_destroy(cpu.kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launches_regions_and_benchmarks_are_modelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
