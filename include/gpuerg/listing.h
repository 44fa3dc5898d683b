/* The kernels in a CUDA compiler's output, and what each asks of a GPU.
 * Thread safety: listings may be shared between threads. */
#ifndef GPUERG_LISTING_H
#define GPUERG_LISTING_H

#include <gpuerg/occupancy.h>

ERG_BEGIN_DECLS

typedef struct erg_listing erg_listing;

typedef struct erg_listed_kernel {
    size_t size;
    const char *name;               /* mangled, or "" if unknown; valid while the listing lives */
    char architecture[ERG_ID_SIZE]; /* "sm_90" */
    int registers;
    int64_t static_shared_bytes;
    int barriers;              /* -1 in the text of a ptxas that does not print them */
    int max_threads_per_block; /* from __launch_bounds__; -1 without one, and in text */
    bool is_unlinked;          /* a relocatable cubin's figures can grow when it is linked */
    /* Only with no architecture: nvlink's shared memory includes the driver's 1 KiB on sm_90. */
    bool may_include_reserve;
    uint8_t reserved[6];
} erg_listed_kernel;

/* Reads a cubin, or text that holds the output of `ptxas -v` or `nvlink -v`. Neither needs to be
 * trusted, to be aligned or to end with a NUL. A listing has at least one kernel. */
ERG_API erg_status erg_listing_parse(const void *data, size_t bytes, erg_listing **listing);
ERG_API void erg_listing_destroy(erg_listing *listing);

ERG_API size_t erg_listing_kernel_count(const erg_listing *listing);
ERG_API erg_status erg_listing_get_kernel(const erg_listing *listing, size_t index,
                                          erg_listed_kernel *kernel);

ERG_END_DECLS

#endif
