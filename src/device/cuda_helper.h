/* Asks CUDA which GPUs it shows, in a short-lived process. */
#ifndef ERGI_DEVICE_CUDA_HELPER_H
#define ERGI_DEVICE_CUDA_HELPER_H

#include "device/cuda_answer.h"

/* Safe in a threaded host, which gets no SIGCHLD, no child to wait for and no fork handler call. */
erg_status ergi_cuda_helper_ask(double timeout_seconds, ergi_cuda_answer *answer);

#endif
