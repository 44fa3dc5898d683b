/* What the CUDA helper program writes to its parent. */
#ifndef ERGI_DEVICE_CUDA_ANSWER_H
#define ERGI_DEVICE_CUDA_ANSWER_H

#include "device/visibility.h"

enum { ERGI_CUDA_HELPER_SECONDS = 20 };

typedef struct {
    bool cuda_works; /* it started, or found that no device is visible */
    size_t count;
    struct {
        uint8_t uuid[ERGI_UUID_BYTES]; /* the board's, also for a MIG slice */
        ergi_pci_address pci;
    } gpus[ERGI_MAX_GPUS]; /* the visible ones, in CUDA's order */
} ergi_cuda_answer;

#endif
