#include "analysis/occupancy.h"

#include "common/arena.h"

#include <math.h>
#include <search.h>
#include <string.h>

#define DEFAULT_LATENCY_SECONDS 380e-9 /* an H100's */
enum { DEFAULT_BYTES_PER_THREAD = 8, MOST_PLOTTED_REGISTERS = 256 };

static double given_or(double value, double otherwise) {
    return isnan(value) ? otherwise : value;
}

static erg_status estimate_bandwidth(kernel_occupancy *self) {
    erg_memory_traffic *traffic = &self->traffic;
    self->plain_bytes_per_second = self->latency_hiding_bytes_per_second = NAN;
    if (isnan(traffic->peak_bytes_per_second))
        return ERG_OK;
    traffic->threads =
        (double)self->spec.units * self->found.blocks_per_unit * self->demand.threads_per_block;
    traffic->intensity = given_or(traffic->intensity, 1);
    traffic->latency_seconds = given_or(traffic->latency_seconds, DEFAULT_LATENCY_SECONDS);
    traffic->bytes_per_thread = given_or(traffic->bytes_per_thread, DEFAULT_BYTES_PER_THREAD);
    erg_status status = erg_bandwidth_plain(self->found.occupancy, traffic->peak_bytes_per_second,
                                            traffic->intensity, &self->plain_bytes_per_second);
    if (status == ERG_OK && self->spec.units > 0)
        status = erg_bandwidth_latency_hiding(traffic, &self->latency_hiding_bytes_per_second);
    return status;
}

static erg_status advise(kernel_occupancy *self) {
    unsigned set = self->found.limiters;
    occupancy_limit *limit = arena_keep(xalloc((size_t)__builtin_popcount(set) * sizeof *limit));
    erg_status status = ERG_OK;
    for (self->limits = limit; set && status == ERG_OK; set &= set - 1, limit++) {
        *limit = (occupancy_limit){set & -set, ERG_INIT(erg_occupancy_advice)};
        status = erg_occupancy_advise(&self->spec, &self->demand, limit->limiter, &limit->advice);
        self->limit_count++;
    }
    return status;
}

static bool analyse(kernel_occupancy *self) {
    if (erg_occupancy_best_block(&self->spec, &self->demand, &self->best) != ERG_OK)
        return false;
    /* Where no size launches, the smallest shows why. */
    if (!self->demand.threads_per_block)
        self->demand.threads_per_block =
            self->best.threads_per_block ? self->best.threads_per_block : self->spec.warp_size;
    return erg_occupancy_compute(&self->spec, &self->demand, &self->found) == ERG_OK &&
           advise(self) == ERG_OK && estimate_bandwidth(self) == ERG_OK;
}

static bool take_resources(kernel_occupancy *self, const erg_listed_kernel *kernel) {
    erg_kernel_demand *demand = &self->demand;
    self->name = intern(kernel->name);
    self->is_unlinked = kernel->is_unlinked;
    if (demand->registers < 0)
        demand->registers = kernel->registers;
    if (demand->barriers < 0)
        demand->barriers = kernel->barriers;
    if (kernel->max_threads_per_block > 0)
        demand->max_threads_per_block = kernel->max_threads_per_block;
    int64_t shared_bytes = kernel->static_shared_bytes;
    if (kernel->may_include_reserve && strcmp(self->spec.name, "sm_90") == 0)
        shared_bytes -= 1024;
    return !__builtin_add_overflow(demand->shared_bytes, shared_bytes, &demand->shared_bytes);
}

static void warn(occupancy_result *result, const occupancy_query *query,
                 const kernel_occupancy *self) {
    if (result->is_of_file && self->demand.barriers < 0 && self->spec.barriers_per_unit)
        warnings_add(
            &result->warnings, "barriers_unknown",
            "the number of barriers is unknown, and taken not to limit; give --barriers if "
            "there are named ones");
    if (!self->spec.verified)
        warnings_add(&result->warnings, "unverified", "unverified: %s",
                     query->has_own_limits ? "these limits are your own"
                                           : "this follows Intel's published rules, and has been "
                                             "checked against no device or compiler");
    if (self->found.needs_opt_in && self->found.blocks_per_unit > 0)
        warnings_add(&result->warnings, "needs_opt_in",
                     "more than %d bytes of shared memory must be dynamic, and need "
                     "cudaFuncAttributeMaxDynamicSharedMemorySize set before the launch",
                     self->spec.shared_bytes_without_opt_in);
}

char *occupancy_add(occupancy_result *result, const occupancy_query *query,
                    const erg_gpu_spec *spec, const erg_listed_kernel *kernel) {
    kernel_occupancy added = {.name = "",
                              .spec = *spec,
                              .demand = query->demand,
                              .found = ERG_INIT(erg_occupancy),
                              .best = ERG_INIT(erg_best_block),
                              .traffic = query->traffic};
    if (kernel && !take_resources(&added, kernel))
        return text_format("--smem is too large");
    if (!analyse(&added))
        return text_format("%s", erg_last_error());
    warn(result, query, &added);
    result->kernels = xgrow(result->kernels, result->count, sizeof added);
    result->kernels[result->count++] = added;
    return NULL;
}

static int by_identity(const void *a, const void *b) {
    const kernel_occupancy *x = a, *y = b;
    int order = strcmp(x->name, y->name);
    return order ? order : strcmp(x->spec.name, y->spec.name);
}

/* An archive may hold both the objects of relocatable code and the one that links them. */
void occupancy_settle_unlinked(occupancy_result *result) {
    kernel_occupancy *all = result->kernels;
    void *linked = NULL; /* a search tree */
    for (size_t i = 0; i < result->count; i++)
        if (!all[i].is_unlinked && !tsearch(&all[i], &linked, by_identity))
            out_of_memory();
    for (size_t i = 0; i < result->count; i++)
        if (all[i].is_unlinked && tfind(&all[i], &linked, by_identity))
            all[i].name = NULL;
    tdestroy(linked, keep_item);
    size_t kept = 0;
    for (size_t i = 0; i < result->count; i++) {
        if (!all[i].name)
            continue;
        if (all[i].is_unlinked)
            warnings_add(
                &result->warnings, "unlinked",
                "code that is not linked yet may grow in registers and shared memory: give "
                "the program or library that it is linked into");
        all[kept++] = all[i];
    }
    result->count = kept;
}

static erg_kernel_demand moved_to(erg_kernel_demand demand, occupancy_axis axis, int value) {
    if (axis == AXIS_BLOCK) {
        demand.threads_per_block = value;
    } else if (axis == AXIS_REGISTERS) {
        demand.registers = value;
    } else {
        demand.shared_bytes = value;
        demand.shared_bytes_per_thread = 0;
    }
    return demand;
}

occupancy_curve occupancy_along(const erg_gpu_spec *spec, const erg_kernel_demand *demand,
                                occupancy_axis axis) {
    int shared =
        spec->shared_bytes_per_block ? spec->shared_bytes_per_block : spec->shared_bytes_per_unit;
    int registers = spec->registers_per_thread;
    if (registers == 0 || registers > MOST_PLOTTED_REGISTERS)
        registers = MOST_PLOTTED_REGISTERS;
    const int ends[AXIS_COUNT] = {spec->max_threads_per_block, registers, shared};
    const int grains[AXIS_COUNT] = {demand->warp_size ? demand->warp_size : spec->warp_size, 1,
                                    256};
    int64_t end = ends[axis], grain = grains[axis];
    int64_t step = ((end - 1) / (MOST_CURVE_POINTS * grain) + 1) * grain;
    occupancy_curve curve = {0};
    for (int64_t value = step; value < end + step; value += step, curve.count++) {
        curve.values[curve.count] = (int)(value < end ? value : end);
        erg_kernel_demand moved = moved_to(*demand, axis, curve.values[curve.count]);
        erg_occupancy found = ERG_INIT(erg_occupancy);
        bool is_known = erg_occupancy_compute(spec, &moved, &found) == ERG_OK;
        curve.occupancies[curve.count] = is_known ? found.occupancy : NAN;
    }
    return curve;
}
