#include "sensor/pci_names.h"

#include <string.h>

FILE *ergi_pci_names_open(void) {
    FILE *list = fopen("/usr/share/misc/pci.ids", "re");
    return list ? list : fopen("/usr/share/hwdata/pci.ids", "re");
}

/* A vendor's line is "VVVV  name", and its products follow, each after one tab. */
bool ergi_pci_names_find(FILE *list, unsigned vendor, unsigned product, char *name,
                         size_t capacity) {
    char vendor_start[16];
    char product_start[16];
    snprintf(vendor_start, sizeof vendor_start, "%04x  ", vendor);
    snprintf(product_start, sizeof product_start, "\t%04x  ", product);
    bool is_in_vendor = false;
    for (char line[1024]; fgets(line, sizeof line, list);) {
        if (!strchr("\t#\n", line[0])) {
            if (is_in_vendor)
                break;
            is_in_vendor = strncmp(line, vendor_start, strlen(vendor_start)) == 0;
        } else if (is_in_vendor && strncmp(line, product_start, strlen(product_start)) == 0) {
            const char *found = line + strlen(product_start);
            snprintf(name, capacity, "%.*s", (int)strcspn(found, "\n"), found);
            return true;
        }
    }
    return false;
}
