/* What a device is called: ids, names, and the order and hash that follow from them. */
#ifndef ERGI_DEVICE_IDENTITY_H
#define ERGI_DEVICE_IDENTITY_H

#include "device/registry.h"

void ergi_format_pci(const ergi_pci_address *pci, char out[ERG_ID_SIZE]);

/* The caller of these holds a lock. */
void ergi_assign_unique_id(const ergi_registry *registry, erg_device *device);
void ergi_add_description(ergi_text *text, const erg_device *device);

#endif
