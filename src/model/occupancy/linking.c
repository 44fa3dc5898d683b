#include "model/occupancy/linking.h"

#include "base/error.h"
#include "base/text.h"
#include "model/occupancy/listing.h"

#include <stdlib.h>

enum { MOST_TARGETS = 32, SUPERSEDED = -1 };

/* The next time that a kernel is linked for one target. */
typedef struct {
    erg_listed_kernel *kernel;
    bool names_target; /* nvlink does so only when it has several */
    bool has_superseded;
} next_link;

static int by_name_then_latest(const void *a, const void *b) {
    const erg_listed_kernel *left = *(erg_listed_kernel *const *)a;
    const erg_listed_kernel *right = *(erg_listed_kernel *const *)b;
    int order = strcmp(left->name, right->name);
    return order ? order : (left < right) - (left > right);
}

static next_link *find_link(next_link *links, size_t count, const char *architecture) {
    for (size_t i = 0; i < count; i++)
        if (!links[i].names_target || strcmp(links[i].kernel->architecture, architecture) == 0)
            return &links[i];
    return NULL;
}

static void supersede(next_link *link, erg_listed_kernel *compiled) {
    char *architecture = link->kernel->architecture;
    if (!link->has_superseded)
        memcpy(architecture, compiled->architecture, sizeof compiled->architecture);
    else if (strcmp(architecture, compiled->architecture) != 0)
        architecture[0] = '\0';
    link->has_superseded = true;
    compiled->registers = SUPERSEDED;
}

static void mark_superseded(erg_listed_kernel *const *sorted, size_t count) {
    next_link links[MOST_TARGETS];
    size_t link_count = 0;
    for (size_t i = 0; i < count; i++) {
        erg_listed_kernel *kernel = sorted[i];
        if (!kernel->name[0] || (i > 0 && strcmp(kernel->name, sorted[i - 1]->name) != 0))
            link_count = 0;
        next_link *link = find_link(links, link_count, kernel->architecture);
        if (link && !kernel->may_include_reserve)
            supersede(link, kernel);
        else if (kernel->may_include_reserve && (link || link_count < MOST_TARGETS))
            *(link ? link : &links[link_count++]) =
                (next_link){kernel, kernel->architecture[0] != '\0', false};
    }
}

erg_status ergi_listing_prefer_linked(erg_listing *listing) {
    erg_listed_kernel *kernels = listing->kernels.items;
    size_t count = listing->kernels.count;
    erg_listed_kernel **sorted = calloc(count, sizeof(erg_listed_kernel *));
    if (!sorted)
        return ERGI_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++)
        sorted[i] = &kernels[i];
    qsort(sorted, count, sizeof(erg_listed_kernel *), by_name_then_latest);
    mark_superseded(sorted, count);
    free(sorted);
    listing->kernels.count = 0;
    for (erg_listed_kernel *kernel = kernels; kernel < kernels + count; kernel++) {
        kernel->may_include_reserve &= kernel->static_shared_bytes >= ERGI_RESERVED_SHARED_BYTES;
        if (kernel->may_include_reserve && ergi_starts_with(kernel->architecture, "sm_90"))
            kernel->static_shared_bytes -= ERGI_RESERVED_SHARED_BYTES;
        kernel->may_include_reserve &= !kernel->architecture[0];
        if (kernel->registers != SUPERSEDED)
            kernels[listing->kernels.count++] = *kernel;
    }
    return ERG_OK;
}
