/* One vendor's GPUs, as its runtime would count them with no variable set. */
#ifndef ERGI_DEVICE_GPU_LIST_H
#define ERGI_DEVICE_GPU_LIST_H

#include "device/registry.h"
#include "device/visibility.h"

typedef struct {
    ergi_registry *registry;
    erg_vendor vendor;
    size_t count;
    /* A device repeats if the runtime counts its parts, and is NULL if no sensor showed it. */
    erg_device *devices[ERGI_MAX_GPUS];
    ergi_gpu gpus[ERGI_MAX_GPUS];
    /* Boards that the runtime cannot open, and so does not count. */
    size_t withheld_count;
    const erg_device *withheld[ERGI_MAX_GPUS];
} ergi_gpu_list;

/* All of these need the registry's `starting` lock. */

/* The boards that sensors showed, by PCI address. */
void ergi_gpu_list_gather(ergi_gpu_list *list, ergi_registry *registry, erg_vendor vendor);

/* Adds the board with that UUID or PCI address to `visible`. */
void ergi_gpu_list_show(const ergi_gpu_list *list, const ergi_hardware_id *id,
                        ergi_visible *visible);

/* Adds the boards that a framework shows. False unless it is running in this process already. */
bool ergi_gpu_list_ask_driver(const ergi_gpu_list *list, erg_framework framework,
                              ergi_visible *visible);

/* Ranks the visible boards. `variable` hides the vendor's others; if it is NULL they come last,
 * unless they are withheld. */
void ergi_gpu_list_apply(const ergi_gpu_list *list, const ergi_visible *visible,
                         const char *variable);

#endif
