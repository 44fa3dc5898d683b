/* Hands a compiler's output to the reader of its format. */
#include "base/error.h"
#include "model/occupancy/listing.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 30 };

static bool starts_with(const void *data, size_t bytes, const char *magic) {
    return bytes >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

static erg_status read_any(erg_listing *listing, const void *data, size_t bytes) {
    if (starts_with(data, bytes, ELFMAG))
        return ergi_listing_read_cubin(listing, data, bytes);
    if (starts_with(data, bytes, "\x50\xed\x55\xba"))
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED,
                         "this is a fatbin: extract a cubin with `cuobjdump -xelf all`");
    return ergi_listing_read_ptxas(listing, data, bytes);
}

erg_status erg_listing_parse(const void *data, size_t bytes, erg_listing **listing) {
    ERGI_REQUIRE(listing);
    *listing = NULL;
    ERGI_REQUIRE(data);
    if (bytes > MOST_BYTES)
        return ERGI_INVALID("the listing is over the limit of %d GiB", MOST_BYTES >> 30);
    erg_listing *ours = calloc(1, sizeof *ours);
    if (!ours)
        return ERGI_OUT_OF_MEMORY();
    erg_status status = read_any(ours, data, bytes);
    if (status == ERG_OK)
        *listing = ours;
    else
        erg_listing_destroy(ours);
    return status;
}
