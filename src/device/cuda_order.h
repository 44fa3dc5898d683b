/* Which NVIDIA boards CUDA shows, and in what order. NVML's identities settle that on most
 * machines; CUDA itself is asked only where they do not. */
#ifndef ERGI_DEVICE_CUDA_ORDER_H
#define ERGI_DEVICE_CUDA_ORDER_H

#include "device/gpu_list.h"

/* Applies CUDA's variables. Returns how much is then known, at least `needed`. */
ergi_knowledge ergi_apply_cuda_order(ergi_gpu_list *list, ergi_knowledge needed);

#endif
