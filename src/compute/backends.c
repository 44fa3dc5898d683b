#include "compute/backend.h"

const ergi_compute_backend *const ergi_compute_backends[] = {
    NULL,
};
