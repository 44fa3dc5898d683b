/* Which device does the most work per joule. */
#include "base/error.h"
#include "base/sized.h"
#include "device/device.h"
#include "measure/calibration_store.h"
#include "model/efficiency.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    erg_device *device;
    ergi_contender standing;
} entry;

static erg_status check_bound(erg_bound bound) {
    if (bound != ERG_BOUND_COMPUTE && bound != ERG_BOUND_MEMORY)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "%d is not an erg_bound", (int)bound);
    return ERG_OK;
}

static double positive(double value) {
    return value > 0 ? value : NAN;
}

static erg_status assess(erg_device *device, erg_bound bound, ergi_contender *standing) {
    const ergi_compute_device *view;
    ERGI_TRY(ergi_device_compute(device, ERG_FRAMEWORK_NONE, &view));
    const erg_device_info *info = &view->info;
    double lanes = info->capability_major > 0
                       ? ergi_nvidia_lanes(info->capability_major, info->capability_minor)
                       : view->lanes_per_unit;
    ergi_rating rating = {
        .kind = view->id.kind,
        .peak_flops_per_second = positive(2 * lanes * info->compute_units * view->max_clock_hertz),
        .peak_bytes_per_second = positive(view->peak_bytes_per_second),
        .power_limit_watts = ergi_power_limit(device),
    };
    erg_calibration calibration = ergi_calibration_of(device);
    *standing = (ergi_contender){rating.kind, ergi_efficiency(&rating, &calibration, bound)};
    return ERG_OK;
}

erg_status erg_device_get_efficiency(erg_device *device, erg_bound bound,
                                     erg_efficiency *efficiency) {
    ERGI_TRY(check_bound(bound));
    ERGI_TRY(ERGI_SIZED_CHECK(efficiency));
    ergi_contender standing;
    ERGI_TRY(assess(device, bound, &standing));
    return ERGI_SIZED_WRITE(efficiency, &standing.efficiency);
}

/* A sliced board computes on its first slice, which is ranked in its own name. */
static bool stands_for_a_part(erg_device *device) {
    const ergi_compute_device *view;
    return ergi_device_board(device) == device &&
           ergi_device_compute(device, ERG_FRAMEWORK_NONE, &view) == ERG_OK && view->is_partition;
}

static bool has_part_among(erg_device *board, erg_device *const *all, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (all[i] != board && ergi_device_board(all[i]) == board)
            return true;
    return false;
}

/* By insertion, so that equals keep the order of their indices. Returns how many were ranked. */
static size_t rank(erg_device *const *all, size_t count, erg_bound bound, entry *ranking) {
    size_t ranked = 0;
    for (size_t i = 0; i < count; i++) {
        entry next = {.device = all[i]};
        if (assess(all[i], bound, &next.standing) != ERG_OK ||
            (stands_for_a_part(all[i]) && has_part_among(all[i], all, count)))
            continue;
        size_t at = ranked++;
        for (; at > 0 && ergi_ranks_before(&next.standing, &ranking[at - 1].standing); at--)
            ranking[at] = ranking[at - 1];
        ranking[at] = next;
    }
    return ranked;
}

erg_status erg_device_rank(erg_bound bound, erg_device **devices, size_t capacity, size_t *count) {
    ERGI_REQUIRE(count);
    *count = 0;
    if (capacity)
        ERGI_REQUIRE(devices);
    ERGI_TRY(check_bound(bound));
    size_t room;
    size_t listed = 0;
    ERGI_TRY(erg_device_list(ERG_DEVICES_ALL, NULL, 0, &room));
    erg_device **all = calloc(room + 1, sizeof(erg_device *));
    entry *ranking = calloc(room + 1, sizeof *ranking);
    erg_status status = all && ranking ? erg_device_list(ERG_DEVICES_ALL, all, room, &listed)
                                       : ERGI_OUT_OF_MEMORY();
    if (status == ERG_OK) {
        listed = listed < room ? listed : room;
        *count = rank(all, listed, bound, ranking);
        for (size_t i = 0; i < *count && i < capacity; i++)
            devices[i] = erg_device_retain(ranking[i].device);
        for (size_t i = 0; i < listed; i++)
            erg_device_release(all[i]);
    }
    free(all);
    free(ranking);
    return status;
}

erg_status erg_device_most_efficient(erg_bound bound, erg_device **device,
                                     erg_efficiency *efficiency) {
    ERGI_REQUIRE(device);
    *device = NULL;
    size_t count;
    ERGI_TRY(erg_device_rank(bound, device, 1, &count));
    if (count == 0)
        return ERGI_FAIL(ERG_ERROR_NO_DEVICE, "no device has a compute runtime; `gpuerg devices "
                                              "--verbose` says what to install");
    erg_status status = efficiency ? erg_device_get_efficiency(*device, bound, efficiency) : ERG_OK;
    if (status != ERG_OK) {
        erg_device_release(*device);
        *device = NULL;
    }
    return status;
}
