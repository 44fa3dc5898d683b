#include "device/visibility.h"

#include "device/selector.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ENTRY_SIZE = 96, NO_GPU = -1 };

/* Takes the next entry of a list, without the spaces around it. One that is too long reads as
 * empty, which is invalid everywhere. */
static bool next_entry(const char **list, char entry[ENTRY_SIZE]) {
    if (!*list)
        return false;
    const char *start = *list + strspn(*list, " \t");
    size_t length = strcspn(start, ",");
    *list = start[length] ? start + length + 1 : NULL;
    while (length && (start[length - 1] == ' ' || start[length - 1] == '\t'))
        length--;
    length = length < ENTRY_SIZE ? length : 0;
    memcpy(entry, start, length);
    entry[length] = '\0';
    return true;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool contains(const ergi_visible *visible, size_t gpu) {
    for (size_t i = 0; i < visible->count; i++)
        if (visible->gpus[i] == gpu)
            return true;
    return false;
}

bool ergi_visible_add(ergi_visible *visible, size_t gpu) {
    if (contains(visible, gpu) || visible->count == ERGI_MAX_GPUS)
        return false;
    visible->gpus[visible->count++] = gpu;
    return true;
}

static ergi_visible all_of(size_t count) {
    ergi_visible visible = {0};
    for (size_t gpu = 0; gpu < count; gpu++)
        ergi_visible_add(&visible, gpu);
    return visible;
}

/* The number that the entry starts with, if it is below `count`. `rest` is what follows it. */
static long leading_index(const char *entry, size_t count, const char **rest) {
    char *end;
    long index = strtol(entry, &end, 10);
    *rest = end;
    return end != entry && index >= 0 && (size_t)index < count ? index : NO_GPU;
}

/* The one GPU whose UUID starts so. With `slice`, the GPU of the one slice whose UUID does. */
static long find_uuid(const char *entry, const ergi_gpu *gpus, size_t count, size_t *slice) {
    uint8_t prefix[ERGI_UUID_BYTES];
    size_t digits = ergi_uuid_parse(entry, prefix);
    long found = NO_GPU;
    size_t matches = 0;
    for (size_t gpu = 0; digits && gpu < count; gpu++) {
        const uint8_t *uuids = slice ? gpus[gpu].slices : gpus[gpu].uuid;
        for (size_t i = 0; i < (slice ? gpus[gpu].slice_count : 1); i++) {
            if (!ergi_uuid_starts_with(uuids + i * ERGI_UUID_BYTES, prefix, digits))
                continue;
            found = (long)gpu;
            matches++;
            if (slice)
                *slice = i;
        }
    }
    return matches == 1 ? found : NO_GPU;
}

/* Slices are named "MIG-<their UUID>", or "MIG-GPU-<the board's UUID>/<instance>/<instance>". */
static long find_cuda_entry(char *entry, const ergi_gpu *gpus, size_t count, size_t *slice) {
    if (starts_with(entry, "GPU-"))
        return find_uuid(entry, gpus, count, NULL);
    if (starts_with(entry, "MIG-GPU-")) {
        entry[strcspn(entry, "/")] = '\0';
        return find_uuid(entry + strlen("MIG-"), gpus, count, NULL);
    }
    if (starts_with(entry, "MIG-"))
        return find_uuid(entry, gpus, count, slice);
    const char *ignored;
    return leading_index(entry, count, &ignored);
}

static bool is_cuda_name(const char *entry) {
    return starts_with(entry, "GPU-") || starts_with(entry, "MIG-");
}

/* The list ends at the first invalid entry, and the first entry decides between indices and names.
 * Text after an index is ignored. A GPU that is given twice makes CUDA fail, so none is visible.
 * NVIDIA documents the first rule; PyTorch's and nvitop's parsers record the others. */
ergi_visible ergi_visible_to_cuda(const char *value, const ergi_gpu *gpus, size_t count) {
    if (!value)
        return all_of(count);
    ergi_visible visible = {0};
    char entry[ENTRY_SIZE];
    while (next_entry(&value, entry)) {
        if (visible.count && is_cuda_name(entry) == visible.used_indices)
            break;
        bool is_slice = starts_with(entry, "MIG-");
        size_t slice = SIZE_MAX;
        long gpu = find_cuda_entry(entry, gpus, count, &slice);
        if (gpu == NO_GPU) {
            visible.unknown_slice = is_slice;
            break;
        }
        visible.used_indices = !is_cuda_name(entry);
        if (slice < 64 && gpu < ERGI_MAX_GPUS)
            visible.slices[gpu] |= UINT64_C(1) << slice;
        if (!ergi_visible_add(&visible, (size_t)gpu) && !is_slice)
            return (ergi_visible){0};
    }
    return visible;
}

static long find_rocm_entry(const char *entry, const ergi_gpu *gpus, size_t count) {
    if (strncasecmp(entry, "GPU-", 4) == 0)
        return find_uuid(entry, gpus, count, NULL);
    const char *rest;
    long gpu = leading_index(entry, count, &rest);
    return *rest ? NO_GPU : gpu;
}

/* Indices and UUIDs mix. The list ends at an invalid or repeated entry. */
ergi_visible ergi_visible_to_rocr(const char *value, const ergi_gpu *gpus, size_t count) {
    if (!value)
        return all_of(count);
    ergi_visible visible = {0};
    char entry[ENTRY_SIZE];
    while (next_entry(&value, entry)) {
        long gpu = find_rocm_entry(entry, gpus, count);
        if (gpu == NO_GPU || !ergi_visible_add(&visible, (size_t)gpu))
            break;
    }
    return visible;
}

/* The list ends at an invalid entry; a repeated one is skipped. */
ergi_visible ergi_visible_to_hip(const char *value, const ergi_gpu *gpus,
                                 const ergi_visible *rocr) {
    if (!value)
        return *rocr;
    ergi_gpu left[ERGI_MAX_GPUS];
    for (size_t i = 0; i < rocr->count; i++)
        left[i] = gpus[rocr->gpus[i]];
    ergi_visible visible = {0};
    char entry[ENTRY_SIZE];
    while (next_entry(&value, entry)) {
        long gpu = find_rocm_entry(entry, left, rocr->count);
        if (gpu == NO_GPU)
            break;
        ergi_visible_add(&visible, rocr->gpus[gpu]);
    }
    return visible;
}

static bool mask_selects(const char *mask, size_t first_index, size_t indices) {
    char entry[ENTRY_SIZE];
    while (next_entry(&mask, entry)) {
        const char *rest;
        long index = leading_index(entry, first_index + indices, &rest);
        if (index >= (long)first_index && (*rest == '\0' || *rest == '.'))
            return true;
    }
    return false;
}

/* A mask: "1" or "1.0" (a tile) selects, and neither order nor invalid entries matter. */
ergi_visible ergi_visible_to_level_zero(const char *value, const ergi_gpu *gpus, size_t count) {
    if (!value || !*value || strcmp(value, "default") == 0)
        return all_of(count);
    ergi_visible visible = {0};
    size_t first_index = 0;
    for (size_t gpu = 0; gpu < count; gpu++) {
        size_t indices = gpus[gpu].tiles ? gpus[gpu].tiles : 1;
        if (mask_selects(value, first_index, indices))
            ergi_visible_add(&visible, gpu);
        first_index += indices;
    }
    return visible;
}
