/* Files under /sys, or under GPUERG_SYSFS_ROOT. Each read opens its file anew, which takes
 * microseconds and leaves no descriptor for the host program to close or inherit. */
#ifndef ERGI_SENSOR_SYSFS_H
#define ERGI_SENSOR_SYSFS_H

#include "base/array.h"

/* Empty for none, and for one that was too long. Reading under it fails. */
typedef struct {
    char text[1024];
} ergi_path;

typedef ERGI_ARRAY(ergi_path) ergi_path_list;

ergi_path ergi_sysfs_root(void);

/* Whether the root is not this machine's own, so that /dev says nothing of its devices. */
bool ergi_sysfs_is_capture(void);

ergi_path ergi_path_join(const ergi_path *folder, const char *name);

/* Appends the matches of a shell pattern, with numbers in their natural order. */
erg_status ergi_sysfs_list(const ergi_path *folder, const char *pattern, ergi_path_list *matches);

/* The first match whose file `name` holds text that `wanted`, a shell pattern too, matches. */
ergi_path ergi_sysfs_find(const ergi_path *folder, const char *pattern, const char *name,
                          const char *wanted);

/* Does not read the file, so the driver is not asked. */
bool ergi_sysfs_has(const ergi_path *folder, const char *name);

erg_status ergi_sysfs_read(const ergi_path *folder, const char *name, void *bytes, size_t capacity,
                           size_t *length);

/* Without white space at its end. Empty on failure. */
erg_status ergi_sysfs_text(const ergi_path *folder, const char *name, char *text, size_t capacity);

/* A decimal integer that counts 1 / `per_unit` of a unit. A failure leaves *value alone. */
erg_status ergi_sysfs_number(const ergi_path *folder, const char *name, double per_unit,
                             double *value);

/* How often this process has lacked the memory or a descriptor to look at a file. Discovery takes
 * what it cannot read for absent, so it is worth nothing if this rose meanwhile. */
unsigned ergi_sysfs_shortages(void);

/* For a read at discovery: no later one would do better. */
bool ergi_sysfs_is_hopeless(erg_status status);

#endif
