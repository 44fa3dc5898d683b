/* What the readers of cubins and of ptxas's text fill in. */
#ifndef ERGI_MODEL_OCCUPANCY_LISTING_H
#define ERGI_MODEL_OCCUPANCY_LISTING_H

#include "base/array.h"

#include <gpuerg/listing.h>

/* What the driver keeps of each block's shared memory, and some compilers count as the kernel's. */
enum { ERGI_RESERVED_SHARED_BYTES = 1024 };

struct erg_listing {
    char *strings; /* one allocation, which the kernels' names point into */
    char *notes;   /* a cubin's (base/image_notes.h), or NULL */
    ERGI_ARRAY(erg_listed_kernel) kernels;
};

/* Makes listing->strings a copy of the bytes, with a NUL after them. */
erg_status ergi_listing_keep_strings(erg_listing *listing, const void *data, size_t bytes);

/* Refuses more kernels than a listing may have. */
erg_status ergi_listing_add_kernel(erg_listing *listing, const erg_listed_kernel *kernel);

/* A kernel of which nothing is known yet. */
erg_listed_kernel ergi_listed_kernel_start(void);

erg_status ergi_listing_read_cubin(erg_listing *listing, const void *data, size_t bytes);
erg_status ergi_listing_read_ptxas(erg_listing *listing, const char *text, size_t bytes);

#endif
