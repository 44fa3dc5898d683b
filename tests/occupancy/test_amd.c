/* Against the "; Occupancy:" line of clang 19, for kernels that claim chosen resources. */
#include "occupancy/support.h"

#include <gpuerg_private.h>

#include <unistd.h>

enum { KERNELS = 256 };

/* Kernel N has N + 1 vector registers; the rest is drawn. */
static erg_kernel_demand write_kernel(FILE *source, int index, bool has_agprs) {
    int threads = draw(1) ? 1 + draw(1023) : 32 << draw(4);
    int shared_bytes = draw(1) ? 1 + draw((KIB << draw(6)) - 1) : 0;
    fprintf(source, "__attribute__((amdgpu_flat_work_group_size(%d, %d))) kernel void k%d() {\n",
            threads, threads, index);
    fprintf(source, "__asm volatile(\"\" ::: \"v%d\", \"s%d\");\n", index,
            draw(1) ? 85 + draw(16) : draw(101));
    if (has_agprs && draw(1))
        fprintf(source, "__asm volatile(\"\" ::: \"a%d\");\n", draw((8 << draw(5)) - 1));
    if (shared_bytes)
        fprintf(source, "local volatile char lds[%d]; lds[0] = 0;\n", shared_bytes);
    fprintf(source, "}\n");
    return *DEMAND(.threads_per_block = threads);
}

/* The number after the next `label`. Moves *text to it. */
static int next_figure(const char **text, const char *label) {
    *text = strstr(*text, label);
    assert_that(*text, "the compiler printed no \"%s\"", label);
    return (int)strtol(*text + strlen(label), NULL, 10);
}

static void compare(const char *name, int wave_size) {
    char path[] = "/tmp/gpuerg-amd-XXXXXX";
    FILE *source = fdopen(mkstemp(path), "w");
    assert_that(source, "cannot create %s", path);
    bool has_agprs = named(name).warp_size == 64;
    erg_kernel_demand demands[KERNELS];
    for (int i = 0; i < KERNELS; i++)
        demands[i] = write_kernel(source, i, has_agprs);
    fclose(source);

    char command[256];
    snprintf(command, sizeof command,
             "clang-19 -target amdgcn-amd-amdhsa -mcpu=%s %s -nogpulib -w -S -o - -x cl %s", name,
             wave_size == 64 ? "-mwavefrontsize64" : "", path);
    size_t bytes;
    char *assembly = output_of(command, &bytes);
    unlink(path);

    const char *at = assembly;
    for (erg_kernel_demand *demand = demands; demand < demands + KERNELS; demand++) {
        demand->warp_size = wave_size;
        demand->scalar_registers = next_figure(&at, "; NumSgprs:");
        demand->registers = next_figure(&at, "; NumVgprs:");
        demand->accumulation_registers = has_agprs ? next_figure(&at, "; NumAgprs:") : 0;
        demand->shared_bytes = next_figure(&at, "; LDSByteSize:");
        int expected = next_figure(&at, "; Occupancy:");
        int ours = occupancy_on(name, demand).warps_per_partition;
        assert_that(
            ours == expected,
            "%s wave%d, %d threads, %d VGPRs, %d AGPRs, %d SGPRs, %d bytes: %d waves, not %d", name,
            wave_size, demand->threads_per_block, demand->registers, demand->accumulation_registers,
            demand->scalar_registers, (int)demand->shared_bytes, ours, expected);
    }
    free(assembly);
}

static void waves_per_simd_agree_with_clang(void **state) {
    int runs = 0;
    for (size_t i = 0; erg_gpu_spec_name(i); i++) {
        erg_gpu_spec spec = named(erg_gpu_spec_name(i));
        if (spec.vendor != ERG_VENDOR_AMD)
            continue;
        compare(spec.name, spec.warp_size);
        compare(spec.name, 64);
        runs += 2;
    }
    assert_true(runs >= 8);
    print_message("%d kernels agree\n", runs * KERNELS);
}

int main(void) {
    if (system("command -v clang-19 >/dev/null") != 0)
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waves_per_simd_agree_with_clang),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
