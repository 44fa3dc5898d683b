/* The named architectures. The figures are NVIDIA's (CUDA programming guide and toolkit), LLVM's
 * for AMD, and those of Intel's GPU Occupancy Calculator. */
#include "base/array.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"

#include <gpuerg/occupancy.h>
#include <gpuerg_private.h>

#include <string.h>
#include <strings.h>

enum { KIB = 1024 };

typedef struct {
    int capability;
    int warps;
    int blocks;
    int shared_kib;
    int barriers; /* 0 where they never limit */
} nvidia_architecture;

typedef struct {
    int warp_size;
    int waves_per_simd;
    int registers_per_lane;
    int register_step;
} amd_architecture;

typedef struct {
    int hardware_threads;
    int barriers;
    int max_work_group;
    int sub_group_sizes;
    int max_registers;
    int shared_kib;
    int block_shared_kib;
} intel_architecture;

typedef struct {
    const char *name;
    erg_vendor vendor;
    union {
        nvidia_architecture nvidia;
        amd_architecture amd;
        intel_architecture intel;
    };
} architecture;

/* clang-format off */
#define NVIDIA(capability, ...) {"sm_" #capability, ERG_VENDOR_NVIDIA, .nvidia = {capability, __VA_ARGS__}}
#define AMD(name, ...) {name, ERG_VENDOR_AMD, .amd = {__VA_ARGS__}}
#define INTEL(name, ...) {name, ERG_VENDOR_INTEL, .intel = {__VA_ARGS__}}

static const architecture architectures[] = {
    NVIDIA(50,  64, 32,  64,  0),
    NVIDIA(52,  64, 32,  96,  0),
    NVIDIA(53,  64, 32,  64,  0),
    NVIDIA(60,  64, 32,  64,  0),
    NVIDIA(61,  64, 32,  96,  0),
    NVIDIA(62,  64, 32,  64,  0),
    NVIDIA(70,  64, 32,  96,  0),
    NVIDIA(72,  64, 32,  96,  0),
    NVIDIA(75,  32, 16,  64,  0),
    NVIDIA(80,  64, 32, 164,  0),
    NVIDIA(86,  48, 16, 100,  0),
    NVIDIA(87,  48, 16, 164,  0),
    NVIDIA(88,  48, 16, 100,  0),
    NVIDIA(89,  48, 24, 100,  0),
    NVIDIA(90,  64, 32, 228, 64),
    NVIDIA(100, 64, 32, 228, 64),
    NVIDIA(101, 48, 24, 228, 24), /* CUDA 12's name for sm_110 */
    NVIDIA(103, 64, 32, 228, 64),
    NVIDIA(110, 48, 24, 228, 24),
    NVIDIA(120, 48, 24, 100, 24),
    NVIDIA(121, 48, 24, 100, 24),
    AMD("gfx90a",  64,  8,  512,  8),
    AMD("gfx942",  64,  8,  512,  8),
    AMD("gfx1030", 32, 16, 1024, 16),
    AMD("gfx1100", 32, 16, 1536, 24),
    AMD("gfx1101", 32, 16, 1536, 24),
    AMD("gfx1102", 32, 16, 1024, 16),
    AMD("gfx1200", 32, 16, 1536, 24),
    AMD("gfx1201", 32, 16, 1536, 24),
    INTEL("xe-lp",  112,  64,  512, 8 + 16 + 32, 128,  64,  64),
    INTEL("xe-hpg", 128, 128, 1024, 8 + 16 + 32, 128, 128,  64),
    INTEL("xe-hpc",  64,  64, 1024,     16 + 32, 256, 128, 128),
};
/* clang-format on */

/* Stores the sizes from `least_kib` that lie below `most_kib`, and then that. */
static void list_sizes(int *bytes, const int *kib, int least_kib, int most_kib) {
    for (; *kib < most_kib; kib++)
        if (*kib >= least_kib)
            *bytes++ = *kib * KIB;
    *bytes = most_kib * KIB;
}

static void describe_nvidia(const nvidia_architecture *nvidia, erg_gpu_spec *spec) {
    static const int carveouts_kib[] = {8, 16, 32, 64, 100, 132, 164, 196, 228};
    int capability = nvidia->capability;
    bool is_early_tegra = capability == 53 || capability == 62;
    spec->verified = true;
    spec->warp_size = 32;
    spec->max_threads_per_block = 1024;
    spec->max_warps_per_unit = nvidia->warps;
    spec->max_blocks_per_unit = nvidia->blocks;
    spec->barriers_per_unit = nvidia->barriers;
    spec->barriers_per_block = 16;
    /* GP100 has two partitions, yet launches only what would fit the four of its siblings. */
    spec->partitions = capability == 60 ? 2 : 4;
    spec->block_warp_granularity = 4;
    spec->registers_per_unit = 64 * KIB;
    spec->registers_per_block = (is_early_tegra ? 32 : 64) * KIB;
    /* NVIDIA's calculator lets 256 pass from sm_70 on, but no kernel can have them. */
    spec->registers_per_thread = 255;
    spec->register_granularity = 256;
    spec->shared_bytes_per_unit = nvidia->shared_kib * KIB;
    spec->shared_bytes_reserved = capability >= 80 ? KIB : 0;
    spec->shared_granularity_bytes = capability >= 80 ? 128 : 256;
    spec->shared_bytes_without_opt_in = 48 * KIB;
    spec->shared_bytes_per_block = 48 * KIB;
    if (capability >= 70) {
        spec->shared_bytes_per_block = spec->shared_bytes_per_unit - spec->shared_bytes_reserved;
        list_sizes(spec->carveout_bytes, carveouts_kib, capability == 75 ? 32 : 8,
                   nvidia->shared_kib);
    }
}

static void describe_amd(const amd_architecture *amd, erg_gpu_spec *spec) {
    bool is_rdna = amd->warp_size == 32;
    spec->verified = true;
    spec->warp_size = amd->warp_size;
    spec->warp_sizes = is_rdna ? 32 + 64 : 0;
    spec->max_threads_per_block = 1024;
    spec->partitions = 4;
    spec->max_warps_per_unit = spec->partitions * amd->waves_per_simd;
    spec->registers_per_unit = spec->partitions * amd->registers_per_lane * amd->warp_size;
    spec->registers_per_thread = is_rdna ? 256 : 512;
    spec->register_granularity = amd->register_step * amd->warp_size;
    spec->scalar_registers_per_partition = is_rdna ? 0 : 800;
    spec->shared_bytes_per_unit = (is_rdna ? 128 : 64) * KIB;
    spec->shared_bytes_per_block = 64 * KIB;
}

static void describe_intel(const intel_architecture *intel, erg_gpu_spec *spec) {
    static const int sizes_kib[] = {1, 2, 4, 8, 16, 32, 64};
    static const int hpc_sizes_kib[] = {1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128};
    spec->warp_size = 32;
    spec->warp_sizes = intel->sub_group_sizes;
    spec->max_threads_per_block = intel->max_work_group;
    spec->max_warps_per_unit = intel->hardware_threads;
    spec->barriers_per_unit = intel->barriers;
    /* A hardware thread has 128 registers, or takes a second thread's too. */
    spec->register_granularity = 128;
    spec->registers_per_unit = intel->hardware_threads * spec->register_granularity;
    spec->registers_per_thread = intel->max_registers;
    spec->shared_bytes_per_unit = intel->shared_kib * KIB;
    spec->shared_bytes_per_block = intel->block_shared_kib * KIB;
    list_sizes(spec->shared_allocation_bytes,
               intel->block_shared_kib > 64 ? hpc_sizes_kib : sizes_kib, 1,
               intel->block_shared_kib);
}

static const char *skip_prefix(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

/* 90 for any spelling of sm_90, and 0 for what is no compute capability. */
static int capability_of(const char *name) {
    const char *at = skip_prefix(skip_prefix(skip_prefix(name, "compute"), "sm"), "_");
    int capability = 0;
    for (; *at >= '0' && *at <= '9' && capability < 1000; at++)
        capability = capability * 10 + (*at - '0');
    if (at[0] == '.' && at[1] >= '0' && at[1] <= '9') {
        capability = capability * 10 + (at[1] - '0');
        at += 2;
    }
    at += *at == 'a' || *at == 'f';
    return *at ? 0 : capability;
}

static const architecture *find_architecture(const char *name) {
    int capability = capability_of(name);
    size_t length = strcspn(name, ":"); /* AMD appends features: "gfx90a:xnack-" */
    for (size_t i = 0; i < ERGI_COUNT_OF(architectures); i++) {
        const architecture *known = &architectures[i];
        if (known->vendor == ERG_VENDOR_NVIDIA
                ? known->nvidia.capability == capability
                : strlen(known->name) == length && strncasecmp(known->name, name, length) == 0)
            return known;
    }
    return NULL;
}

static erg_status fail_unknown(const char *name) {
    char names[512];
    ergi_text text = ergi_text_start(names, sizeof names);
    for (size_t i = 0; i < ERGI_COUNT_OF(architectures); i++)
        ergi_text_add(&text, "%s%s", i ? ", " : "", architectures[i].name);
    return ERGI_FAIL(ERG_ERROR_NOT_FOUND, "unknown architecture \"%.64s\"; the known ones are %s",
                     name, names);
}

erg_status erg_gpu_spec_find(const char *name, erg_gpu_spec *spec) {
    ERGI_REQUIRE(name);
    const architecture *known = find_architecture(name);
    if (!known)
        return fail_unknown(name);
    erg_gpu_spec ours = {.vendor = known->vendor, .units = -1};
    ERGI_COPY_STRING(ours.name, known->name);
    if (known->vendor == ERG_VENDOR_NVIDIA)
        describe_nvidia(&known->nvidia, &ours);
    else if (known->vendor == ERG_VENDOR_AMD)
        describe_amd(&known->amd, &ours);
    else
        describe_intel(&known->intel, &ours);
    return ERGI_SIZED_WRITE(spec, &ours);
}

const char *erg_gpu_spec_name(size_t index) {
    return index < ERGI_COUNT_OF(architectures) ? architectures[index].name : NULL;
}
