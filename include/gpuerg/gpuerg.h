/* gpuerg: how many joules did this GPU work use? This header includes all the others. */
#ifndef GPUERG_H
#define GPUERG_H

#include <gpuerg/analysis.h>
#include <gpuerg/attribution.h>
#include <gpuerg/backend.h>
#include <gpuerg/bandwidth.h>
#include <gpuerg/benchmark.h>
#include <gpuerg/budget.h>
#include <gpuerg/buffer.h>
#include <gpuerg/builtin.h>
#include <gpuerg/calibration.h>
#include <gpuerg/channel.h>
#include <gpuerg/context.h>
#include <gpuerg/core.h>
#include <gpuerg/device.h>
#include <gpuerg/energy.h>
#include <gpuerg/kernel.h>
#include <gpuerg/listing.h>
#include <gpuerg/lookup.h>
#include <gpuerg/monitor.h>
#include <gpuerg/occupancy.h>
#include <gpuerg/power.h>
#include <gpuerg/program.h>
#include <gpuerg/queue.h>
#include <gpuerg/server.h>
#include <gpuerg/span.h>
#include <gpuerg/tuner.h>

#endif
