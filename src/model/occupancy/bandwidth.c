#include "base/error.h"
#include "base/sized.h"

#include <gpuerg/bandwidth.h>

#include <math.h>

#define CHECK(name, value, condition, expectation)                                                 \
    if (!isfinite(value) || !(condition))                                                          \
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, name " must be a finite number" expectation)

static double clamp_share(double share) {
    return fmin(fmax(share, 0), 1);
}

erg_status erg_bandwidth_plain(double occupancy, double peak, double intensity, double *bandwidth) {
    ERGI_REQUIRE(bandwidth);
    CHECK("the occupancy", occupancy, true, "");
    CHECK("the peak bandwidth", peak, peak >= 0, ", 0 or more");
    CHECK("the memory intensity", intensity, true, "");
    *bandwidth = clamp_share(occupancy) * peak * clamp_share(intensity);
    return ERG_OK;
}

erg_status erg_bandwidth_latency_hiding(const erg_memory_traffic *traffic,
                                        double *bytes_per_second) {
    ERGI_REQUIRE(traffic);
    ERGI_REQUIRE(bytes_per_second);
    erg_memory_traffic ours;
    ERGI_TRY(ERGI_SIZED_READ(&ours, traffic));
    double peak = ours.peak_bytes_per_second;
    CHECK("the peak bandwidth", peak, peak > 0, " above 0");
    CHECK("the latency", ours.latency_seconds, ours.latency_seconds > 0, " above 0");
    CHECK("the threads", ours.threads, ours.threads >= 0, ", 0 or more");
    CHECK("the bytes per thread", ours.bytes_per_thread, ours.bytes_per_thread > 0, " above 0");
    CHECK("the memory intensity", ours.intensity, true, "");

    /* By Little's law, memory is busy with peak x latency bytes at once. Requests that fall on its
     * banks at random, `load` to a bank on average, leave a share exp(-load) of them idle. */
    double in_flight = clamp_share(ours.intensity) * ours.threads * ours.bytes_per_thread;
    double load = in_flight / peak / ours.latency_seconds;
    *bytes_per_second = -peak * expm1(-load);
    return ERG_OK;
}
