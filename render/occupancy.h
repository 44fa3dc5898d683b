/* The result of `gpuerg occupancy` as text and as CSV. */
#ifndef RENDER_OCCUPANCY_H
#define RENDER_OCCUPANCY_H

#include "render/format.h"

extern const json_views occupancy_views;

#endif
