/* In a log of relocatable code, nvlink's figures for a kernel supersede those of ptxas. */
#ifndef ERGI_MODEL_OCCUPANCY_LINKING_H
#define ERGI_MODEL_OCCUPANCY_LINKING_H

#include <gpuerg/listing.h>

/* nvlink's kernels are those with `may_include_reserve`, which stays only where their architecture
 * remains unknown. */
erg_status ergi_listing_prefer_linked(erg_listing *listing);

#endif
