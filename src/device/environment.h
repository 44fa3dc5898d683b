/* Applies the variables that hide and order GPUs to the devices that sensors showed. */
#ifndef ERGI_DEVICE_ENVIRONMENT_H
#define ERGI_DEVICE_ENVIRONMENT_H

#include "device/registry.h"

/* Does nothing if that much is known already. */
void ergi_learn_visibility(ergi_registry *registry, ergi_knowledge needed);

#endif
