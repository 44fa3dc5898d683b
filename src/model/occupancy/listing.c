#include "model/occupancy/listing.h"

#include "base/error.h"
#include "base/sized.h"
#include "base/symbol.h"

#include <gpuerg_private.h>

#include <stdlib.h>
#include <string.h>

enum { MOST_KERNELS = 1 << 20 };

erg_status ergi_listing_keep_strings(erg_listing *listing, const void *data, size_t bytes) {
    listing->strings = malloc(bytes + 1);
    if (!listing->strings)
        return ERGI_OUT_OF_MEMORY();
    memcpy(listing->strings, data, bytes);
    listing->strings[bytes] = '\0';
    return ERG_OK;
}

erg_status ergi_listing_add_kernel(erg_listing *listing, const erg_listed_kernel *kernel) {
    if (listing->kernels.count == MOST_KERNELS)
        return ERGI_INVALID("the listing is over the limit of %d kernels", MOST_KERNELS);
    return ERGI_PUSH(&listing->kernels, *kernel) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

erg_listed_kernel ergi_listed_kernel_start(void) {
    return (erg_listed_kernel){.size = sizeof(erg_listed_kernel),
                               .name = "",
                               .registers = -1,
                               .barriers = -1,
                               .max_threads_per_block = -1};
}

void erg_listing_destroy(erg_listing *listing) {
    if (!listing)
        return;
    free(listing->strings);
    free(listing->notes);
    free(listing->kernels.items);
    free(listing);
}

size_t erg_listing_kernel_count(const erg_listing *listing) {
    return listing ? listing->kernels.count : 0;
}

bool erg_listing_kernel_has_name(const erg_listing *listing, size_t index, const char *name) {
    return name && index < erg_listing_kernel_count(listing) &&
           ergi_match_name(listing->kernels.items[index].name, name,
                           listing->notes ? listing->notes : "") != ERGI_MATCH_NONE;
}

erg_status erg_listing_get_kernel(const erg_listing *listing, size_t index,
                                  erg_listed_kernel *kernel) {
    ERGI_REQUIRE(listing);
    if (index >= listing->kernels.count)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "there is no kernel %zu in a listing of %zu",
                         index, listing->kernels.count);
    return ERGI_SIZED_WRITE(kernel, &listing->kernels.items[index]);
}
