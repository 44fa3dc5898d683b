/* A profile's accounts, grouped by each of their tags. */
#ifndef ANALYSIS_PROFILE_TABLES_H
#define ANALYSIS_PROFILE_TABLES_H

#include "analysis/profile.h"
#include "store/result.h"

#include <gpuerg/occupancy.h>

/* The levels of a path that have rows. */
enum { DEEPEST_PATH = 16 };

/* With that between its levels; in the arena. */
const char *name_of_path(const char *path, const char *separator);

/* Adds a row for each value of a tag on each device. A table whose tag no launch has is left alone,
 * unless `grouping` asks for it. */
void profile_add_rows(const kernel_profile *profile, row_grouping grouping,
                      row_table tables[TABLE_COUNT]);

/* The launch configuration of a kernel's row, on a GPU of that architecture. False where it has no
 * occupancy. */
bool kernel_row_demand(const energy_row *row, const char *architecture, erg_gpu_spec *spec,
                       erg_kernel_demand *demand);

#endif
