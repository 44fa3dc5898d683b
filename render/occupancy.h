/* The result of `gpuerg occupancy` in JSON, and from that as text and CSV. */
#ifndef RENDER_OCCUPANCY_H
#define RENDER_OCCUPANCY_H

#include "render/format.h"

#include <gpuerg/gpuerg.h>

/* One kernel's inputs, figures and limiters, with the library's advice on each. */
erg_status json_set_occupancy(json_t *entry, const erg_gpu_spec *spec,
                              const erg_kernel_demand *demand, const erg_occupancy *found,
                              const erg_best_block *best);

extern const json_views occupancy_views;

#endif
