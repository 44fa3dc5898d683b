/* What `gpuerg occupancy` finds out about kernels. */
#ifndef ANALYSIS_OCCUPANCY_H
#define ANALYSIS_OCCUPANCY_H

#include "common/warnings.h"

#include <gpuerg/bandwidth.h>
#include <gpuerg/listing.h>

/* A number that was not given is -1, or NaN. */
typedef struct {
    erg_kernel_demand demand;   /* of these, only `registers` and `barriers` start at -1 */
    erg_memory_traffic traffic; /* without a peak, there is no estimate of bandwidth */
    bool has_own_limits;
} occupancy_query;

typedef struct {
    erg_limiter limiter;
    erg_occupancy_advice advice;
} occupancy_limit;

typedef struct {
    const char *name;
    bool is_unlinked;
    erg_gpu_spec spec;
    erg_kernel_demand demand;
    erg_occupancy found;
    erg_best_block best;
    const occupancy_limit *limits;
    size_t limit_count;
    erg_memory_traffic traffic;
    double plain_bytes_per_second, latency_hiding_bytes_per_second;
} kernel_occupancy;

/* free(result.kernels) ends it. */
typedef struct {
    kernel_occupancy *kernels;
    size_t count;
    bool is_of_file; /* or else it has one kernel, without a name */
    bool shows_curves;
    warning_list warnings;
} occupancy_result;

/* The query's registers and barriers replace the kernel's, and its shared memory adds. `kernel` may
 * be NULL. Returns NULL, or what is wrong with the query, which the caller frees. */
char *occupancy_add(occupancy_result *result, const occupancy_query *query,
                    const erg_gpu_spec *spec, const erg_listed_kernel *kernel);

/* Drops the unlinked kernels that are also there linked, and warns of the others. */
void occupancy_settle_unlinked(occupancy_result *result);

static inline int64_t demand_shared_bytes(const erg_kernel_demand *demand) {
    return demand->shared_bytes + demand->shared_bytes_per_thread * demand->threads_per_block;
}

typedef enum { AXIS_BLOCK, AXIS_REGISTERS, AXIS_SHARED_BYTES, AXIS_COUNT } occupancy_axis;

enum { MOST_CURVE_POINTS = 64 };

/* Occupancy against one resource. */
typedef struct {
    int values[MOST_CURVE_POINTS];
    double occupancies[MOST_CURVE_POINTS];
    int count;
} occupancy_curve;

occupancy_curve occupancy_along(const erg_gpu_spec *spec, const erg_kernel_demand *demand,
                                occupancy_axis axis);

#endif
