#include "analysis/advice/counted.h"

#include "analysis/counters.h"

#include <math.h>

/* An H100 that only streams reads three sectors of L2 for each 64 bytes of DRAM. */
#define SECTORS_PER_DRAM_BYTE (3.0 / 64)

counted_kernel counted_kernel_of(const erg_activity *activity, double launch_seconds) {
    if (!activity || !(activity->seconds > 0) || launch_seconds < COUNTERS_SAMPLE_SECONDS)
        return (counted_kernel){NAN, NAN, NAN, NAN, NAN};
    const double *watts = activity->watts;
    double all = erg_activity_watts(activity), bytes = counters_dram_bytes(activity->rates);
    double passing =
        fmin(SECTORS_PER_DRAM_BYTE * bytes / activity->rates[ERG_COUNTER_L2_SECTORS], 1);
    return (counted_kernel){
        counters_tensor_use(activity->rates), bytes, watts[ERG_CAUSE_ARITHMETIC] / all,
        (watts[ERG_CAUSE_DRAM] + watts[ERG_CAUSE_ON_CHIP_MEMORY]) / all,
        (watts[ERG_CAUSE_DRAM] + passing * watts[ERG_CAUSE_ON_CHIP_MEMORY]) / all};
}
