/* The environment variables that hide and order GPUs, read as their runtimes read them. Pure
 * functions. `gpus` is in the runtime's own order, and a NULL value is a variable that is unset. */
#ifndef ERGI_DEVICE_VISIBILITY_H
#define ERGI_DEVICE_VISIBILITY_H

#include "base/hardware_id.h"

enum { ERGI_MAX_GPUS = 256 };

typedef struct {
    uint8_t uuid[ERGI_UUID_BYTES]; /* ROCm's 16 digits fill the first half */
    size_t tiles;                  /* of an Intel GPU; 0 means 1 */
    const uint8_t *slices;         /* the UUIDs of its MIG devices, one after another */
    size_t slice_count;
} ergi_gpu;

typedef struct {
    size_t count;
    size_t gpus[ERGI_MAX_GPUS];     /* the visible ones, in order, each once */
    uint64_t slices[ERGI_MAX_GPUS]; /* by GPU: a bit for each slice named; 0 for all */
    bool used_indices;              /* so the result is only as good as the order of `gpus` */
    bool unknown_slice;             /* it stopped at a MIG name that no GPU listed */
} ergi_visible;

/* Appends a GPU unless it is there already, which returns false. */
bool ergi_visible_add(ergi_visible *visible, size_t gpu);

ergi_visible ergi_visible_to_cuda(const char *value, const ergi_gpu *gpus, size_t count);
ergi_visible ergi_visible_to_rocr(const char *value, const ergi_gpu *gpus, size_t count);

/* HIP's indices count the GPUs that ROCr left. AMD's OpenCL reads its list with the same code. */
ergi_visible ergi_visible_to_hip(const char *value, const ergi_gpu *gpus, const ergi_visible *rocr);

/* In a flat hierarchy each tile has an index. In a composite one each GPU has, and "1.0" is a tile.
 */
ergi_visible ergi_visible_to_level_zero(const char *value, const ergi_gpu *gpus, size_t count);
ergi_visible ergi_visible_to_composite_level_zero(const char *value, const ergi_gpu *gpus,
                                                  size_t count);

#endif
