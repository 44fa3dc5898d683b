/* Runs the suite on every device, through each of its frameworks.
 *
 *     --framework cuda|opencl|level-zero   only that one
 *     --api-only                           for a fake driver, which executes no kernel
 *     --spirv FILE                         kernels.cl, compiled for Level Zero */
#include "runtime/conformance.h"

#include <ftw.h>
#include <getopt.h>

static int run_target(const char *name) {
    print_message("\n%s, through %s\n", name, erg_framework_name(target.framework));
    if (open_target() != ERG_OK) {
        print_error("%s\n", erg_last_error());
        close_target();
        return 1;
    }
    int failures = run_memory_cases() + run_kernel_cases() + run_event_cases() + run_cache_cases();
    if (target.runs_kernels)
        failures += run_result_cases();
    if (target.framework == ERG_FRAMEWORK_CUDA)
        failures += run_cuda_cases();
    if (target.framework == ERG_FRAMEWORK_OPENCL)
        failures += run_opencl_cases();
    close_target();
    return failures;
}

/* Returns the set of frameworks to run; 0 for bad usage. */
static unsigned read_arguments(int argc, char **argv) {
    static const struct option options[] = {{"framework", required_argument, NULL, 'f'},
                                            {"api-only", no_argument, NULL, 'a'},
                                            {"spirv", required_argument, NULL, 's'},
                                            {0}};
    unsigned frameworks = ~0U;
    target.runs_kernels = true;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'f')
            frameworks = strcmp(optarg, "cuda") == 0         ? ERG_FRAMEWORK_CUDA
                         : strcmp(optarg, "opencl") == 0     ? ERG_FRAMEWORK_OPENCL
                         : strcmp(optarg, "level-zero") == 0 ? ERG_FRAMEWORK_LEVEL_ZERO
                                                             : 0;
        else if (option == 'a')
            target.runs_kernels = false;
        else if (option == 's')
            target.spirv_path = optarg;
        else
            return 0;
    }
    return frameworks;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    return remove(path);
}

int main(int argc, char **argv) {
    unsigned frameworks = read_arguments(argc, argv);
    erg_device *devices[64];
    size_t count;
    snprintf(target.folder, sizeof target.folder, "/tmp/gpuerg-conformance-XXXXXX");
    if (!frameworks || erg_device_list(ERG_DEVICES_ALL, devices, 64, &count) != ERG_OK ||
        !mkdtemp(target.folder)) {
        print_error("cannot start: %s\n", frameworks ? erg_last_error() : "bad usage");
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    int targets = 0, failures = 0;
    for (size_t i = 0; i < count && i < 64; i++) {
        erg_device_identity identity = ERG_INIT(erg_device_identity);
        erg_device_info info = ERG_INIT(erg_device_info);
        failures += erg_device_get_identity(devices[i], &identity) != ERG_OK;
        failures += erg_device_get_info(devices[i], &info) != ERG_OK;
        for (unsigned bit = 1; bit <= info.frameworks; bit *= 2) {
            if (!(bit & info.frameworks & frameworks))
                continue;
            target.device = devices[i];
            target.kind = identity.kind;
            target.framework = (erg_framework)bit;
            failures += run_target(identity.name);
            targets++;
        }
        erg_device_release(devices[i]);
    }
    nftw(target.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    print_message("\n%d targets, %d failures\n", targets, failures);
    return failures ? EXIT_FAILURE : targets ? EXIT_SUCCESS : EXIT_SKIPPED;
}
