/* Product names from the system's pci.ids. */
#ifndef ERGI_SENSOR_PCI_NAMES_H
#define ERGI_SENSOR_PCI_NAMES_H

#include <stdbool.h>
#include <stdio.h>

/* NULL where none is installed. */
FILE *ergi_pci_names_open(void);

/* Leaves `name` alone where the list lacks the product. */
bool ergi_pci_names_find(FILE *list, unsigned vendor, unsigned product, char *name,
                         size_t capacity);

#endif
