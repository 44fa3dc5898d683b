/* Occupancy against one resource at a time, and its bar charts. */
#ifndef RENDER_OCCUPANCY_PLOT_H
#define RENDER_OCCUPANCY_PLOT_H

#include "analysis/occupancy.h"

#include <jansson.h>

/* Adds "curves": occupancy against block size, registers and shared memory. */
void occupancy_add_curves(const erg_gpu_spec *spec, const erg_kernel_demand *demand, json_t *entry);
void occupancy_plot(FILE *stream, const erg_gpu_spec *spec, const erg_kernel_demand *demand);

#endif
