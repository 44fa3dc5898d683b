/* Kernels that use the parts of an NVIDIA GPU in known mixes, to learn the cost of each count. */
#ifndef CLI_CALIBRATE_LOADS_H
#define CLI_CALIBRATE_LOADS_H

#include <gpuerg/device.h>

/* They take short turns, for the counters, and then each runs alone, for the sensor. A profile
 * tells them apart by their grids. It takes about 10 s, and needs compute capability 8.0. */
erg_status cli_loads_run(erg_device *device);

#endif
