/* Occupancy: how many of a kernel's blocks fit on one unit of a GPU, and what stops more.
 *
 * The words are CUDA's. A unit is an SM, an AMD compute unit (on RDNA, a work-group processor) or
 * an Xe-core; a block is a work-group; a warp is a wavefront or a sub-group; shared memory is LDS
 * or SLM. Thread safety: these functions keep no state. */
#ifndef GPUERG_OCCUPANCY_H
#define GPUERG_OCCUPANCY_H

#include <gpuerg/kernel.h>

ERG_BEGIN_DECLS

enum { ERG_MAX_SIZE_STEPS = 16 };

/* A GPU's limits. Take them from erg_gpu_spec_find() and change what differs, or fill in your
 * own: the members marked * are required, and one left at zero adds no rule. No number may exceed
 * 2^24, nor a warp 1024 threads. */
typedef struct erg_gpu_spec {
    size_t size;
    char name[ERG_ID_SIZE];
    erg_vendor vendor; /* AMD and Intel count registers in their own ways */
    bool verified;     /* the rules are tested against the vendor's calculator or compiler */
    int units;         /* -1 for unknown: an architecture comes in many sizes */
    int warp_size;     /* * */
    int warp_sizes;    /* the sum of the powers of two that a kernel may choose instead */
    int max_threads_per_block; /* * */
    int max_warps_per_unit;    /* * */
    int max_blocks_per_unit;
    int barriers_per_unit;
    int barriers_per_block;
    int partitions;         /* of a unit's registers; a warp's lie within one */
    int registers_per_unit; /* * of 32 bits; on Intel, whole registers */
    int registers_per_block;
    int block_warp_granularity; /* against registers_per_block, warps count in multiples of this */
    int registers_per_thread;
    int register_granularity; /* a warp's registers come in multiples of this */
    int scalar_registers_per_partition;
    int shared_bytes_per_unit; /* * */
    int shared_bytes_per_block;
    int shared_bytes_without_opt_in; /* per block */
    int shared_bytes_reserved;       /* by the driver, per block */
    int shared_granularity_bytes;
    /* Ascending lists, which end at the first zero. */
    int shared_allocation_bytes[ERG_MAX_SIZE_STEPS]; /* the only sizes that a block can be given */
    int carveout_bytes[ERG_MAX_SIZE_STEPS];          /* the sizes of a unit's shared memory */
} erg_gpu_spec;

/* "sm_90" (or "sm_90a", "sm90", "compute_90", "9.0"), "gfx942", "xe-hpc". ERG_ERROR_NOT_FOUND
 * lists the known names in erg_last_error(). */
ERG_API erg_status erg_gpu_spec_find(const char *name, erg_gpu_spec *spec);

/* A live device's limits, with its number of units where that is known. Starts the compute
 * drivers, but creates no context. ERG_ERROR_UNSUPPORTED for an architecture that is not known. */
ERG_API erg_status erg_device_get_spec(erg_device *device, erg_gpu_spec *spec);

/* What a kernel and its launch ask of a unit. */
typedef struct erg_kernel_demand {
    size_t size;
    int threads_per_block;
    int max_threads_per_block;       /* the kernel's own bound, as from __launch_bounds__ */
    int registers;                   /* per thread: VGPRs on AMD, 128 or 256 on Intel */
    int accumulation_registers;      /* AMD's AGPRs */
    int scalar_registers;            /* AMD's SGPRs */
    int warp_size;                   /* 0 for the GPU's usual one */
    int barriers;                    /* 1 for __syncthreads(); -1, for unknown, sets no limit */
    int64_t shared_bytes;            /* per block: static plus dynamic */
    int64_t shared_bytes_per_thread; /* on top of that */
    bool without_opt_in;             /* the launch does not raise CUDA's limit of 48 KiB */
    bool has_carveout;
    int carveout_percent; /* the preferred share of the largest shared memory, 0 to 100 */
} erg_kernel_demand;

/* A loaded kernel's registers, barriers, static shared memory and bound on threads; the launch's
 * part is left at zero. Where the framework does not tell the registers, as with OpenCL, they are
 * -1, which the calculator refuses: put your own number there, or 0 to leave that limit out. */
ERG_API erg_status erg_kernel_get_demand(erg_kernel *kernel, erg_kernel_demand *demand);

/* Single bits, so that a set of limiters is their sum. */
typedef enum erg_limiter {
    ERG_LIMITER_BLOCK_SIZE = 1, /* more threads than a block may have */
    ERG_LIMITER_WARPS = 2,
    ERG_LIMITER_BLOCKS = 4,
    ERG_LIMITER_REGISTERS = 8,
    ERG_LIMITER_SCALAR_REGISTERS = 16,
    ERG_LIMITER_SHARED_MEMORY = 32,
    ERG_LIMITER_BARRIERS = 64,
} erg_limiter;

/* "registers", "shared_memory", ...; NULL for a value that is not one limiter. */
ERG_API const char *erg_limiter_name(erg_limiter limiter);

typedef struct erg_occupancy {
    size_t size;
    int blocks_per_unit; /* 0 if the kernel cannot launch */
    int warps_per_unit;
    int max_warps_per_unit;
    double occupancy;  /* warps_per_unit / max_warps_per_unit */
    uint32_t limiters; /* every erg_limiter that allows no further block */
    /* The most warps on one partition, before the registers' limit is rounded down to whole blocks.
     * On AMD these are the waves per SIMD that the compiler reports as "Occupancy". */
    int warps_per_partition;
    int64_t allocated_shared_bytes; /* per block, with the reserve and the rounding */
    bool needs_opt_in;              /* to more shared memory than a CUDA block has by default */
    uint8_t reserved[7];
} erg_occupancy;

/* A kernel that cannot launch is a result, not an error. */
ERG_API erg_status erg_occupancy_compute(const erg_gpu_spec *spec, const erg_kernel_demand *demand,
                                         erg_occupancy *occupancy);

/* The least change that lifts one limiter. */
typedef struct erg_occupancy_advice {
    size_t size;
    /* The registers, scalar registers, bytes of shared memory per block or barriers to come down
     * to; for the other limiters, the threads per block. -1 where no such number helps. */
    int64_t target;
    int threads_per_block; /* to use with it */
    int blocks_per_unit;   /* after the change; another limiter may hold it where it was */
    double occupancy;
    char text[ERG_NAME_SIZE]; /* "2 fewer registers give 16 blocks", or why it cannot launch */
} erg_occupancy_advice;

/* `limiter` is one of those that erg_occupancy_compute() reports. */
ERG_API erg_status erg_occupancy_advise(const erg_gpu_spec *spec, const erg_kernel_demand *demand,
                                        erg_limiter limiter, erg_occupancy_advice *advice);

typedef struct erg_best_block {
    size_t size;
    int threads_per_block; /* 0 if the kernel cannot launch at any size */
    int blocks_per_unit;
    double occupancy;
    int64_t min_grid_blocks; /* the smallest grid that fills the device; -1 without spec->units */
} erg_best_block;

/* The block size with the most resident threads, among the multiples of the warp size and the
 * largest size allowed. The larger wins a tie. Ignores demand->threads_per_block. */
ERG_API erg_status erg_occupancy_best_block(const erg_gpu_spec *spec,
                                            const erg_kernel_demand *demand, erg_best_block *best);

ERG_END_DECLS

#endif
